#pragma once

#include <mpi.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

namespace ESR::Test {

// Nested types from all of MPI's constructors. No two of a type's bytes overlap, nor do those of
// several in a row.
class DrawnTypes {
 public:
  explicit DrawnTypes(std::mt19937& random) : random_(random) {}
  ~DrawnTypes() {
    for (MPI_Datatype& type : made_) MPI_Type_free(&type);
  }
  DrawnTypes(const DrawnTypes&) = delete;
  DrawnTypes& operator=(const DrawnTypes&) = delete;

  // A view needs one whose blocks are `inOrder`.
  MPI_Datatype draw(MPI_Datatype element, int depth, bool inOrder) {
    if (depth == 0) return element;
    MPI_Datatype part = draw(element, depth - 1, inOrder);
    MPI_Datatype type = MPI_DATATYPE_NULL;
    const int kind = below(12);
    if (kind < 5) {
      makeBlocks(kind, part, inOrder, type);
    } else if (kind < 7) {
      makeArray(kind == 5, part, type);
    } else if (kind == 7) {
      MPI_Type_contiguous(1 + below(4), part, &type);
    } else if (kind == 8) {
      MPI_Type_vector(1 + below(4), 1 + below(2), 2 + below(3), part, &type);
    } else if (kind == 9) {
      MPI_Type_create_hvector(1 + below(3), 2, (2 + below(2)) * extentOf(part), part, &type);
    } else if (kind == 10) {
      MPI_Type_dup(part, &type);
    } else {
      MPI_Aint start = 0;
      MPI_Aint extent = 0;
      MPI_Type_get_extent(part, &start, &extent);
      MPI_Type_create_resized(part, start, extent + below(3) * extentOf(element), &type);
    }
    return keep(type);
  }

  MPI_Datatype keep(MPI_Datatype type) {
    MPI_Type_commit(&type);
    return made_.emplace_back(type);
  }

  static MPI_Aint extentOf(MPI_Datatype type) {
    MPI_Aint start = 0;
    MPI_Aint extent = 0;
    MPI_Type_get_extent(type, &start, &extent);
    return extent;
  }

  // Of memory for so many.
  static MPI_Aint reachOf(MPI_Datatype type, int count) {
    MPI_Aint start = 0;
    MPI_Aint span = 0;
    MPI_Type_get_true_extent(type, &start, &span);
    return start + span + count * extentOf(type);
  }

  static int sizeOf(MPI_Datatype type) {
    int size = 0;
    MPI_Type_size(type, &size);
    return size;
  }

 private:
  int below(int end) { return static_cast<int>(random_() % end); }

  void makeBlocks(int kind, MPI_Datatype part, bool inOrder, MPI_Datatype& type) {
    const int count = 1 + below(3);
    std::vector<int> lengths;
    std::vector<int> places;
    for (int i = 0; i < count; ++i) {
      lengths.push_back(i == 0 ? 1 + below(2) : below(3));
      places.push_back((i == 0 ? 0 : places.back() + 2) + below(2));
    }
    if (!inOrder) std::shuffle(places.begin(), places.end(), random_);
    std::vector<MPI_Aint> bytes(places.begin(), places.end());
    for (MPI_Aint& place : bytes) place *= extentOf(part);
    const std::vector<MPI_Datatype> parts(count, part);
    if (kind == 0) MPI_Type_indexed(count, lengths.data(), places.data(), part, &type);
    if (kind == 1) MPI_Type_create_hindexed(count, lengths.data(), bytes.data(), part, &type);
    if (kind == 2) MPI_Type_create_indexed_block(count, lengths[0], places.data(), part, &type);
    if (kind == 3) MPI_Type_create_hindexed_block(count, lengths[0], bytes.data(), part, &type);
    if (kind == 4) MPI_Type_create_struct(count, lengths.data(), bytes.data(), parts.data(), &type);
  }

  void makeArray(bool isSubarray, MPI_Datatype part, MPI_Datatype& type) {
    // The elements of an array begin at 0.
    MPI_Type_create_resized(part, 0, reachOf(part, 0), &part);
    part = keep(part);
    const int order = below(2) == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    const std::vector<int> sizes{4 + below(2), 4 + below(3)};
    if (isSubarray) {
      const std::vector<int> lengths{1 + below(3), 1 + below(3)};
      const std::vector<int> starts{below(2), below(2)};
      MPI_Type_create_subarray(2, sizes.data(), lengths.data(), starts.data(), order, part, &type);
      return;
    }
    std::vector<int> ways;
    std::vector<int> arguments;
    std::vector<int> grid;
    for (int d = 0; d < 2; ++d) {
      const int way = below(5);
      ways.push_back(way == 0  ? MPI_DISTRIBUTE_NONE
                     : way < 3 ? MPI_DISTRIBUTE_BLOCK
                               : MPI_DISTRIBUTE_CYCLIC);
      arguments.push_back(way == 2 ? 3 : way == 4 ? 2 : MPI_DISTRIBUTE_DFLT_DARG);
      grid.push_back(way == 0 ? 1 : 2);
    }
    const int processes = grid[0] * grid[1];
    MPI_Type_create_darray(processes, below(processes), 2, sizes.data(), ways.data(),
                           arguments.data(), grid.data(), order, part, &type);
  }

  std::mt19937& random_;
  std::vector<MPI_Datatype> made_;
};

}  // namespace ESR::Test
