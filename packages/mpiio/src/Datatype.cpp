#include "Datatype.hpp"

#include <algorithm>
#include <array>

#include "comm/Mpi.hpp"

namespace ESR::Cache {
namespace {

struct Envelope {
  int integers = 0;
  int addresses = 0;
  int types = 0;
  int combiner = MPI_UNDEFINED;

  explicit Envelope(MPI_Datatype type) {
#ifdef ESR_HAVE_LARGE_COUNTS
    std::array<MPI_Count, 4> counts{};
    MPI_Type_get_envelope_c(type, &counts[0], &counts[1], &counts[2], &counts[3], &combiner);
    // The call below is an error for a type that was made with large counts.
    combiner = MPI_UNDEFINED;
    if (counts[2] > 0) return;
#endif
    checkMpi(MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner));
  }

  bool isPredefined() const {
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
  }
};

// The arguments that a type was made with.
struct Contents {
  std::vector<int> integers;
  std::vector<MPI_Aint> addresses;
  std::vector<Layout> parts;
};

std::optional<Contents> contentsOf(MPI_Datatype type, const Envelope& envelope) {
  // One more each, as MPI refuses null.
  Contents contents{
      std::vector<int>(envelope.integers + 1), std::vector<MPI_Aint>(envelope.addresses + 1), {}};
  std::vector<MPI_Datatype> types(envelope.types + 1);
  checkMpi(MPI_Type_get_contents(type, envelope.integers, envelope.addresses, envelope.types,
                                 contents.integers.data(), contents.addresses.data(),
                                 types.data()));
  types.pop_back();
  for (MPI_Datatype& part : types) {
    if (std::optional<Layout> layout = layoutOf(part)) contents.parts.push_back(std::move(*layout));
    if (!Envelope(part).isPredefined()) MPI_Type_free(&part);
  }
  if (contents.parts.size() != types.size()) return std::nullopt;
  return contents;
}

// A pair such as MPI_SHORT_INT may have a hole before its int.
Layout layoutOfPredefined(MPI_Datatype type) {
  MPI_Count size = 0;
  MPI_Count start = 0;
  MPI_Count span = 0;
  MPI_Type_size_x(type, &size);
  MPI_Type_get_true_extent_x(type, &start, &span);
  const std::int64_t last = span > size ? sizeof(int) : 0;
  Layout layout;
  layout.add({start, size - last});
  layout.add({start + span - last, last});
  return layout;
}

// In one dimension of an array: `length` from `start` on, and again every `period`.
struct Selection {
  std::int64_t size;
  std::int64_t start;
  std::int64_t length;
  std::int64_t period;
};

Layout layoutOfArray(Layout layout, std::vector<Selection> dimensions, int order) {
  if (order == MPI_ORDER_C) std::reverse(dimensions.begin(), dimensions.end());
  for (const auto& [size, start, length, period] : dimensions) {
    Layout wider;
    for (std::int64_t first = start; first < size; first += period)
      wider.add(layout, first * layout.extent, std::min(length, size - first));
    wider.extent = size * layout.extent;
    layout = std::move(wider);
  }
  return layout;
}

Layout layoutOfSubarray(const Contents& made) {
  const int count = made.integers[0];
  const int* sizes = &made.integers[1];
  std::vector<Selection> dimensions;
  dimensions.reserve(count);
  for (int d = 0; d < count; ++d)
    dimensions.push_back({sizes[d], sizes[2 * count + d], sizes[count + d], sizes[d]});
  return layoutOfArray(made.parts[0], dimensions, sizes[3 * count]);
}

Layout layoutOfDarray(const Contents& made) {
  const int count = made.integers[2];
  const int* sizes = &made.integers[3];
  std::vector<Selection> dimensions(count);
  // The grid of processes is in C's order, whatever that of the array.
  for (int d = count - 1, rank = made.integers[1]; d >= 0; --d) {
    const int distribution = sizes[count + d];
    const int argument = sizes[2 * count + d];
    const std::int64_t processes = sizes[3 * count + d];
    std::int64_t length = argument;
    if (distribution == MPI_DISTRIBUTE_NONE || argument == MPI_DISTRIBUTE_DFLT_DARG)
      length = distribution == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[d] + processes - 1) / processes;
    dimensions[d] = {sizes[d], rank % processes * length, length, processes * length};
    rank = static_cast<int>(rank / processes);
  }
  return layoutOfArray(made.parts[0], dimensions, sizes[4 * count]);
}

// The constructors that take a count of blocks first.
std::optional<Layout> layoutOfBlocks(int combiner, const Contents& made) {
  const std::vector<int>& numbers = made.integers;
  const int count = numbers[0];
  Layout layout;
  for (std::int64_t i = 0; i < count; ++i) {
    const Layout& part = made.parts.at(combiner == MPI_COMBINER_STRUCT ? i : 0);
    switch (combiner) {
      case MPI_COMBINER_VECTOR:
        layout.add(part, i * numbers[2] * part.extent, numbers[1]);
        break;
      case MPI_COMBINER_HVECTOR:
        layout.add(part, i * made.addresses[0], numbers[1]);
        break;
      case MPI_COMBINER_INDEXED:
        layout.add(part, numbers[1 + count + i] * part.extent, numbers[1 + i]);
        break;
      case MPI_COMBINER_INDEXED_BLOCK:
        layout.add(part, numbers[2 + i] * part.extent, numbers[1]);
        break;
      case MPI_COMBINER_HINDEXED_BLOCK:
        layout.add(part, made.addresses[i], numbers[1]);
        break;
      case MPI_COMBINER_HINDEXED:
      case MPI_COMBINER_STRUCT:
        layout.add(part, made.addresses[i], numbers[1 + i]);
        break;
      default:
        return std::nullopt;
    }
  }
  return layout;
}

std::optional<Layout> layoutOfDerived(MPI_Datatype type, const Envelope& envelope) {
  if (envelope.combiner == MPI_UNDEFINED) return std::nullopt;
  const std::optional<Contents> made = contentsOf(type, envelope);
  if (!made) return std::nullopt;
  switch (envelope.combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
      return made->parts[0];
    case MPI_COMBINER_CONTIGUOUS: {
      Layout layout;
      layout.add(made->parts[0], 0, made->integers[0]);
      return layout;
    }
    case MPI_COMBINER_SUBARRAY:
      return layoutOfSubarray(*made);
    case MPI_COMBINER_DARRAY:
      return layoutOfDarray(*made);
    default:
      return layoutOfBlocks(envelope.combiner, *made);
  }
}

}  // namespace

void Layout::add(Run run) {
  if (run.size == 0) return;
  size += run.size;
  if (!runs.empty() && runs.back().offset + runs.back().size == run.offset) {
    runs.back().size += run.size;
  } else {
    runs.push_back(run);
  }
}

void Layout::add(const Layout& part, std::int64_t displacement, std::int64_t count) {
  if (part.isDense()) return add({displacement + part.runs[0].offset, count * part.size});
  for (std::int64_t i = 0; i < count && part.size > 0; ++i) {
    for (const Run& run : part.runs) add({displacement + i * part.extent + run.offset, run.size});
  }
}

std::optional<Layout> layoutOf(MPI_Datatype type) {
  MPI_Count size = 0;
  MPI_Type_size_x(type, &size);
  const Envelope envelope(type);
  std::optional<Layout> layout = size == 0                 ? Layout()
                                 : envelope.isPredefined() ? layoutOfPredefined(type)
                                                           : layoutOfDerived(type, envelope);
  if (!layout || layout->size != size) return std::nullopt;
  MPI_Count start = 0;
  MPI_Count extent = 0;
  MPI_Type_get_extent_x(type, &start, &extent);
  layout->extent = extent;
  return layout;
}

}  // namespace ESR::Cache
