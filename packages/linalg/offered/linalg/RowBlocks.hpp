// Tpetra objects into and out of a Store: a block for each row, numbered from `first` on.
#pragma once

#include "ESR_Blocks.hpp"
#include "linalg/Columns.hpp"
#include "linalg/Matrices.hpp"
#include "storage/LentBlocks.hpp"

namespace ESR::ESR_INSTANCE {

// Which row a block stands for, and how many entries it has.
struct RowInfo {
  GlobalOrdinal row;
  int entries;
};

// Without a matrix, each row has one entry.
Blocks packRowInfo(const Map& map, const CrsMatrix* matrix, BlockId first);
// In half the room where the numbers allow it. Not for what another job reads.
Blocks packRowInfoTightly(const Map& map, const CrsMatrix* matrix, BlockId first);
Blocks packRowInfo(const std::vector<RowInfo>& rows, BlockId first);
std::vector<RowInfo> unpackRowInfo(const std::vector<Blocks>& blocks);
std::vector<GlobalOrdinal> globalRowsOf(const std::vector<RowInfo>& rows);

Blocks packMatrix(const CrsMatrix& matrix, BlockId first);
// `ids` are the global rows that the blocks stand for.
void unpackMatrix(const std::vector<Blocks>& blocks, const std::vector<GlobalOrdinal>& ids,
                  GlobalRows& rows);

// The same without values.
Blocks packGraph(const CrsGraph& graph, BlockId first);
GlobalRows unpackGraph(const std::vector<Blocks>& blocks, const std::vector<GlobalOrdinal>& ids);

template <class Visit>
void forEachBlock(const std::vector<Blocks>& blocks, Visit visit) {
  for (const Blocks& some : blocks) {
    const BlockRange range = some.range();
    for (BlockId id = range.first; id < range.end(); ++id) visit(some.block(id));
  }
}

Blocks packVectors(const Columns& vectors, int rows, BlockId first);
// The same, without a copy where there is one column.
LentBlocks lendVectors(const Columns& vectors, int rows, BlockId first);
void unpackVectors(const std::vector<Blocks>& blocks, const Columns& vectors, int firstRow);

}  // namespace ESR::ESR_INSTANCE
