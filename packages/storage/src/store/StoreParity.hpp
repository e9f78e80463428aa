// The parity of a Store's entries, in RAM. All but the last two methods are collective.
#pragma once

#include "Catalog.hpp"
#include "storage/ParityEncoder.hpp"

namespace ESR {

class StoreParity {
 public:
  StoreParity(Job& job, Medium& medium) : job_(job), medium_(medium) {}

  // Forms groups of the shards where they are now. The version must be new. `own` stands for what
  // the medium has of this rank's shard.
  void encode(Entry& entry, unsigned long long version, const std::vector<ByteSpan>& own = {});
  // Whether it is whole, and its groups are those of the ranks and shards as they are.
  bool stands(const Entry& entry) const;
  // Gives a holder to each of these shards that has none, as far as the parity allows.
  void decodeLost(Entry& entry, const std::vector<int>& shards);

  void dropUnlisted(const std::vector<Entry>& catalog);
  std::size_t bytes() const;

 private:
  std::map<int, int> chooseReceivers(const Entry& entry, const std::vector<int>& shards) const;

  Job& job_;
  Medium& medium_;
  std::map<unsigned long long, std::map<ShardKey, Bytes>> recordsOfVersion_;
};

}  // namespace ESR
