// Tpetra objects into and out of a Store: a block for each row, numbered from `first` on.
#pragma once

#include "ESR_Blocks.hpp"
#include "linalg/Columns.hpp"
#include "linalg/Matrices.hpp"

namespace ESR {

// Which row a block stands for, and how many entries it has.
struct RowInfo {
  GlobalOrdinal row;
  int entries;
};

// Without a matrix, each row has one entry.
Blocks packRowInfo(const Map& map, const CrsMatrix* matrix, BlockId first);
Blocks packRowInfo(const std::vector<RowInfo>& rows, BlockId first);
std::vector<RowInfo> unpackRowInfo(const std::vector<Blocks>& blocks);

Blocks packMatrix(const CrsMatrix& matrix, BlockId first);
// `ids` are the global rows that the blocks stand for.
void unpackMatrix(const std::vector<Blocks>& blocks, const std::vector<GlobalOrdinal>& ids,
                  GlobalRows& rows);

Blocks packVectors(const Columns& vectors, int rows, BlockId first);
void unpackVectors(const std::vector<Blocks>& blocks, const Columns& vectors, int firstRow);

}  // namespace ESR
