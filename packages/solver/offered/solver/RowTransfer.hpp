// Takes copies of lost rows from whoever holds them to whoever adopts them.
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

  // Rows that are not lost are skipped. `values` has a row's columns side by side.
  void offer(BlockRange positions, const double* values);

  // Collective. Writes the adopted rows from `firstRow` on, and tells whether all ranks got all
  // of theirs.
  bool deliver(MPI_Comm comm, const Columns& vectors, int firstRow);

 private:
  struct Parcel {
    std::vector<BlockRange> ranges;
    std::vector<double> values;
  };
  template <class Archive>
  friend void transfer(Archive& archive, Parcel& parcel) {
    archive(parcel.ranges, parcel.values);
  }

  const Adoption& adoption_;
  int width_;
  std::map<std::size_t, Parcel> parcelForGrant_;
};

}  // namespace ESR
