#include "solver/RowTransfer.hpp"

#include "comm/Collectives.hpp"
#include "storage/BlocksView.hpp"

namespace ESR::ESR_INSTANCE {

RowTransfer::RowTransfer(const Adoption& adoption, int width) : adoption_(adoption), width_(width) {
  for (const Grant& grant : adoption) {
    offsetOfGrant_.push_back(rowsOfAdopter_[grant.adopter]);
    rowsOfAdopter_[grant.adopter] += grant.positions.count;
  }
}

void RowTransfer::offer(BlockRange positions, const Scalar* values, std::size_t rowStride,
                        std::size_t columnStride) {
  auto grant = std::partition_point(adoption_.begin(), adoption_.end(), [&](const Grant& some) {
    return some.positions.end() <= positions.first;
  });
  for (; grant != adoption_.end() && grant->positions.first < positions.end(); ++grant) {
    const BlockRange shared = overlap(grant->positions, positions);
    Parcel& parcel = parcelForAdopter_[grant->adopter];
    parcel.ranges.push_back(
        {offsetOfGrant_[grant - adoption_.begin()] + shared.first - grant->positions.first,
         shared.count});
    for (BlockId row = shared.first - positions.first; row < shared.end() - positions.first;
         ++row) {
      for (int c = 0; c < width_; ++c)
        parcel.values.push_back(values[row * rowStride + c * columnStride]);
    }
  }
}

bool RowTransfer::deliver(MPI_Comm comm, const Columns& vectors, int firstRow) {
  SparseExchange exchange;
  for (const auto& [adopter, parcel] : parcelForAdopter_) exchange.post(adopter, 0, pack(parcel));
  std::vector<bool> arrived(rowsOfAdopter_[rankIn(comm)]);
  for (const Message& message : exchange.deliver(comm)) {
    const auto parcel = unpack<Parcel>(spanOf(message.body));
    auto value = parcel.values.begin();
    for (const BlockRange& range : parcel.ranges) {
      for (BlockId row = range.first; row < range.end(); ++row) {
        arrived[row] = true;
        for (int c = 0; c < width_; ++c) vectors(firstRow + row, c) = *value++;
      }
    }
  }
  return onAllRanks(comm, std::find(arrived.begin(), arrived.end(), false) == arrived.end());
}

}  // namespace ESR::ESR_INSTANCE
