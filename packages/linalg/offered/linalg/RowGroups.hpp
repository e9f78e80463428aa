// A matrix for a Store that only this job reads, with a block for each group of a rank's rows. The
// values are sent as they lie in the matrix, and the graph of a structured grid takes next to no
// room. Neither depends on the blocks' numbers.
#pragma once

#include "linalg/Matrices.hpp"
#include "storage/LentBlocks.hpp"

namespace ESR::ESR_INSTANCE {

BlockId countRowGroups(BlockId rowsOfRank);
LentBlocks packGraphInGroups(const CrsMatrix& matrix, BlockId first);
LentBlocks lendValuesInGroups(const CrsMatrix& matrix, BlockId first);

// Some rows, and the groups that they are in.
class RowsInGroups {
 public:
  // `starts` has the position of each rank's first row, and then the number of rows.
  RowsInGroups(const std::vector<BlockId>& starts, const std::vector<BlockRange>& positions);

  const std::vector<BlockRange>& groups() const { return groups_; }
  // From those groups' blocks. `ids` are the global rows at the positions. Without any
  // `values`, the rows have columns alone.
  GlobalRows unpack(const std::vector<Blocks>& graph, const std::vector<Blocks>& values,
                    const std::vector<GlobalOrdinal>& ids) const;

 private:
  struct Slice {
    std::size_t block;  // counted through groups_
    int firstRow;       // within it
    int endRow;
  };

  std::vector<BlockRange> groups_;
  std::vector<Slice> slices_;
};

}  // namespace ESR::ESR_INSTANCE
