// A Store's shards in the pools of a VersionWriter, and what the pools have of dead ranks' shards.
#pragma once

#include "storage/VersionWriter.hpp"

namespace ESR {

// Entries go when their pools do.
class PoolMedium final : public Medium {
 public:
  // Shards wait until pools can be sized for them.
  void write(const ShardKey& key, Bytes shard) override { staged_[key] = std::move(shard); }
  // Collective. Adds their parity to them, if the writer has any.
  void reserveForStaged(VersionWriter& writer, PoolPlan& plan);
  void moveStagedTo(VersionWriter& writer);

  // Reads all records of the `lost` shards from this rank's share of the set's current pools, which
  // may still be locked. They are what it holds from here on, with those that it decodes from
  // parity. Collective.
  void readLost(const PoolSet& set, const std::vector<int>& lost);
  void forgetLost() { shards_.clear(); }
  bool has(const ShardKey& key) const { return shards_.count(key) != 0; }

  void erase(const ShardKey& /*key*/) override {}
  bool outlivesItsRank() const override { return true; }

 private:
  std::map<ShardKey, Bytes> staged_;
};

}  // namespace ESR
