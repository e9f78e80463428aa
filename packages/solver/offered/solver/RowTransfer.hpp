// Takes saved rows from whoever holds them to whoever gets them, in a recovery or a resume.
#pragma once

#include <map>

#include "comm/SparseExchange.hpp"
#include "linalg/Columns.hpp"
#include "solver/Layout.hpp"

namespace ESR::ESR_INSTANCE {

class RowTransfer {
 public:
  // `adoption` must outlive this.
  RowTransfer(const Adoption& adoption, int width);

  // Rows that nobody adopts are skipped.
  void offer(BlockRange positions, const Scalar* values, std::size_t rowStride,
             std::size_t columnStride);

  // Collective. Writes the adopted rows from `firstRow` on, and tells whether all ranks got all
  // of theirs.
  bool deliver(MPI_Comm comm, const Columns& vectors, int firstRow);

 private:
  struct Parcel {
    std::vector<BlockRange> ranges;  // among the rows that its receiver adopts
    std::vector<Scalar> values;
    auto fields() { return std::tie(ranges, values); }
  };

  const Adoption& adoption_;
  int width_;
  std::vector<BlockId> offsetOfGrant_;
  std::map<int, BlockId> rowsOfAdopter_;
  std::map<int, Parcel> parcelForAdopter_;
};

}  // namespace ESR::ESR_INSTANCE
