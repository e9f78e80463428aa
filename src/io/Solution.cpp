#include "Solution.hpp"

#include <unistd.h>

#include <iomanip>
#include <sstream>

#include "comm/Collectives.hpp"
#include "comm/SparseExchange.hpp"
#include "linalg/Columns.hpp"
#include "linalg/Matrices.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// The global rows from rank × `length` on, as many as there are up to `length`, column by column.
std::vector<Scalar> gatherStretch(const MultiVector& x, std::size_t length, MPI_Comm comm) {
  const std::size_t width = x.getNumVectors();
  const std::vector<GlobalOrdinal> ownRows = globalRowsOf(*x.getMap());
  std::vector<Scalar> own(ownRows.size() * width);
  x.get1dCopy(Teuchos::ArrayView<Scalar>(own), ownRows.size());
  std::map<int, std::pair<std::vector<GlobalOrdinal>, std::vector<Scalar>>> forRank;
  for (std::size_t i = 0; i < ownRows.size(); ++i) {
    auto& [rows, values] = forRank[static_cast<int>(ownRows[i] / length)];
    rows.push_back(ownRows[i]);
    for (std::size_t c = 0; c < width; ++c) values.push_back(own[c * ownRows.size() + i]);
  }
  SparseExchange exchange;
  for (const auto& [rank, rowsAndValues] : forRank) {
    exchange.post(rank, 0, pack(rowsAndValues.first));
    exchange.post(rank, 1, pack(rowsAndValues.second));
  }
  const std::vector<Message> messages = exchange.deliver(comm);

  const std::size_t first = std::min<std::size_t>(rankIn(comm) * length, x.getGlobalLength());
  const std::size_t count = std::min<std::size_t>(length, x.getGlobalLength() - first);
  std::vector<Scalar> stretch(count * width);
  for (std::size_t i = 0; i < messages.size(); i += 2) {
    const auto rows = unpack<std::vector<GlobalOrdinal>>(spanOf(messages[i].body));
    const auto values = unpack<std::vector<Scalar>>(spanOf(messages[i + 1].body));
    for (std::size_t at = 0; at < values.size(); ++at)
      stretch.at(at % width * count + rows[at / width] - first) = values[at];
  }
  return stretch;
}

std::string headingOf(const MultiVector& x) {
  return std::string("%%MatrixMarket matrix array ") + (isComplex ? "complex" : "real") +
         " general\n" + std::to_string(x.getGlobalLength()) + ' ' +
         std::to_string(x.getNumVectors()) + '\n';
}

void writeValues(std::ostream& file, const Scalar* values, std::size_t count) {
  file << std::scientific << std::setprecision(16);
  for (const Scalar* value = values; value != values + count; ++value) {
    file << std::real(*value);
    if (isComplex) file << ' ' << std::imag(*value);
    file << '\n';
  }
}

// This rank's stretch of each column.
std::vector<TextAtOffset> partsOf(const MultiVector& x, MPI_Comm comm) {
  const auto width = static_cast<int>(x.getNumVectors());
  const std::vector<Scalar> values =
      gatherStretch(x, (x.getGlobalLength() + sizeOf(comm) - 1) / sizeOf(comm), comm);
  const std::size_t rows = values.size() / width;
  std::vector<TextAtOffset> parts;
  std::vector<long long> sizes;
  for (int c = 0; c < width; ++c) {
    std::ostringstream text;
    writeValues(text, values.data() + c * rows, rows);
    sizes.push_back(static_cast<long long>(parts.emplace_back(0, text.str()).second.size()));
  }
  std::vector<long long> ends(width);
  std::vector<long long> totals(width);
  checkMpi(MPI_Scan(sizes.data(), ends.data(), width, MPI_LONG_LONG, MPI_SUM, comm));
  checkMpi(MPI_Allreduce(sizes.data(), totals.data(), width, MPI_LONG_LONG, MPI_SUM, comm));
  auto column = static_cast<long long>(headingOf(x).size());
  for (int c = 0; c < width; column += totals[c++]) parts[c].first = column + ends[c] - sizes[c];
  return parts;
}

}  // namespace

SolutionDraft draftSolution(const std::string& path, const MultiVector& x, MPI_Comm comm) {
  // A small one is not worth a draft that a killed job would leave behind.
  constexpr std::size_t mostBytesGathered = std::size_t{1} << 20U;
  const bool leads = rankIn(comm) == 0;
  const bool large = sizeOf(comm) > 1 && bytesOfSolution(x) > mostBytesGathered;
  std::unique_ptr<Draft> draft;
  failTogether(comm, [&] {
    if (leads) draft = std::make_unique<Draft>(path, large);
  });
  const std::string name = large ? broadcast(comm, 0, leads ? draft->name() : "") : "";
  const auto rest = std::make_shared<std::vector<Scalar>>();
  if (large && onAllRanks(comm, access(name.c_str(), W_OK) == 0)) {
    const std::vector<TextAtOffset> parts = partsOf(x, comm);
    failTogether(comm, [&] { writeParts(name, path, parts); });
  } else {
    *rest = gatherStretch(x, x.getGlobalLength(), comm);
  }
  // The heading comes last, so that rank 0 has the file's final size and time, on NFS too.
  return {std::move(draft), [heading = headingOf(x), rest](std::ostream& file) {
            writeValues(file << heading, rest->data(), rest->size());
          }};
}

std::size_t bytesOfSolution(const MultiVector& x) {
  constexpr std::size_t heading = 64;
  return heading + x.getGlobalLength() * x.getNumVectors() * Parts::count *
                       (sizeof "-1.2345678901234567e+00");
}

}  // namespace ESR::ESR_INSTANCE
