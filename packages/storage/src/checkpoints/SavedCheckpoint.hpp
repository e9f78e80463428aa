// The newest checkpoint that the pools make whole.
#pragma once

#include "storage/Manifest.hpp"
#include "storage/VersionSearch.hpp"

namespace ESR {

class SavedCheckpoint {
 public:
  // Collective. `atStart`, it takes the set's pools over: see VersionSearch::takeOver().
  SavedCheckpoint(const PoolSet& set, bool atStart);

  // Both are 0 if there is none.
  int ranks() const { return whole_ != nullptr ? whole_->shards : 0; }
  std::uint64_t version() const { return whole_ != nullptr ? whole_->number : 0; }
  // The highest in any pool, whole or not.
  std::uint64_t lastVersion() const {
    return search_.versions().empty() ? 0 : search_.versions().front().number;
  }
  // A crash in the very first checkpoint has lost nothing.
  bool hasOnlyParts() const { return whole_ == nullptr && lastVersion() > 1; }
  // The pools that would make a newer one whole if a missing or damaged file were put back.
  const Retained& incomplete() const { return incomplete_; }

  // Collective. Empty for a rank that it does not have.
  std::vector<Manifest> manifestsOf(const std::vector<int>& ranks) const;
  // Collective.
  std::vector<std::optional<Bytes>> read(const std::string& name,
                                         const std::vector<int>& ranks) const;

 private:
  MPI_Comm comm_;
  VersionSearch search_;
  Retained incomplete_;
  const FoundVersion* whole_ = nullptr;
};

}  // namespace ESR
