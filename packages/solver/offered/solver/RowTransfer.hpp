// Takes saved rows from whoever holds them to whoever gets them, in a recovery or a resume.
#pragma once

#include <map>

#include "comm/SparseExchange.hpp"
#include "linalg/Columns.hpp"
#include "solver/Layout.hpp"

namespace ESR {

class RowTransfer {
 public:
  // `adoption` must outlive this.
  RowTransfer(const Adoption& adoption, int width) : adoption_(adoption), width_(width) {}

  // Rows that nobody adopts are skipped.
  void offer(BlockRange positions, const double* values, std::size_t rowStride,
             std::size_t columnStride);

  // Collective. Writes the adopted rows from `firstRow` on, and tells whether all ranks got all
  // of theirs.
  bool deliver(MPI_Comm comm, const Columns& vectors, int firstRow);

 private:
  struct Parcel {
    std::vector<BlockRange> ranges;
    std::vector<double> values;
    auto fields() { return std::tie(ranges, values); }
  };

  const Adoption& adoption_;
  int width_;
  std::map<std::size_t, Parcel> parcelForGrant_;
};

}  // namespace ESR
