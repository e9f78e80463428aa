#include "solver/RowTransfer.hpp"

#include "comm/Collectives.hpp"
#include "storage/BlocksView.hpp"

namespace ESR {

void RowTransfer::offer(BlockRange positions, const double* values, std::size_t rowStride,
                        std::size_t columnStride) {
  auto grant = std::partition_point(adoption_.begin(), adoption_.end(), [&](const Grant& some) {
    return some.positions.end() <= positions.first;
  });
  for (; grant != adoption_.end() && grant->positions.first < positions.end(); ++grant) {
    const BlockRange shared = overlap(grant->positions, positions);
    Parcel& parcel = parcelForGrant_[grant - adoption_.begin()];
    parcel.ranges.push_back(shared);
    for (BlockId row = shared.first - positions.first; row < shared.end() - positions.first;
         ++row) {
      for (int c = 0; c < width_; ++c)
        parcel.values.push_back(values[row * rowStride + c * columnStride]);
    }
  }
}

bool RowTransfer::deliver(MPI_Comm comm, const Columns& vectors, int firstRow) {
  SparseExchange exchange;
  for (const auto& [grant, parcel] : parcelForGrant_) {
    exchange.post(adoption_[grant].adopter, grant, pack(parcel));
  }
  std::vector<BlockId> offsetOfGrant;
  BlockId adopted = 0;
  const int rank = rankIn(comm);
  for (const Grant& grant : adoption_) {
    offsetOfGrant.push_back(adopted);
    if (grant.adopter == rank) adopted += grant.positions.count;
  }

  std::vector<bool> arrived(adopted);
  for (const Message& message : exchange.deliver(comm)) {
    const auto parcel = unpack<Parcel>(spanOf(message.body));
    auto value = parcel.values.begin();
    for (const BlockRange& range : parcel.ranges) {
      const BlockId offset =
          offsetOfGrant[message.label] + range.first - adoption_[message.label].positions.first;
      for (BlockId row = offset; row < offset + range.count; ++row) {
        arrived[row] = true;
        for (int c = 0; c < width_; ++c) vectors(firstRow + row, c) = *value++;
      }
    }
  }
  return onAllRanks(comm, std::find(arrived.begin(), arrived.end(), false) == arrived.end());
}

}  // namespace ESR
