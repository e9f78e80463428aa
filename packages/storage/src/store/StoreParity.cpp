#include "StoreParity.hpp"

#include <algorithm>
#include <queue>

#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "parity/ParityDecoder.hpp"
#include "parity/ParityRecord.hpp"

namespace ESR {

void StoreParity::encode(Entry& entry, unsigned long long version,
                         const std::vector<ByteSpan>& own) {
  const MemberIndex rankOf(job_.members());
  std::vector<int> rankOfShard;
  std::vector<ParityEncoder::Input> inputs;
  for (int shard = 0; shard < entry.partition.shards(); ++shard) {
    rankOfShard.push_back(entry.holders[shard].empty() ? -1 : rankOf[entry.holders[shard].front()]);
    if (rankOfShard.back() != job_.rank()) continue;
    const ShardKey key = entry.keyOf(shard);
    inputs.push_back(
        ParityEncoder::Input::of({key, own.empty() ? std::vector{medium_.read(key)} : own}));
  }
  const int losses = entry.replication.replicas - 1;
  ParityEncoder encoder(job_.libraryComm(), job_.domains(entry.replication.failureDomain, losses),
                        rankOfShard, entry.replication.parityGroupSize, losses);
  recordsOfVersion_[version] = encoder.encode(parityOfStore, inputs).records;
  entry.parityVersion = version;
  entry.parityEpoch = job_.epoch();
}

bool StoreParity::stands(const Entry& entry) const {
  if (entry.parityEpoch != job_.epoch()) return false;
  const std::map<ShardKey, Bytes>& records = recordsOfVersion_.at(entry.parityVersion);
  return onAllRanks(job_.libraryComm(),
                    std::all_of(records.begin(), records.end(), [](const auto& record) {
                      return ParityRecord::headerOf(spanOf(record.second)).has_value();
                    }));
}

// By shard, the ranks that hold the fewest.
std::map<int, int> StoreParity::chooseReceivers(const Entry& entry,
                                                const std::vector<int>& shards) const {
  const MemberIndex rankOf(job_.members());
  std::vector<std::pair<int, int>> loads;
  loads.reserve(job_.size());
  for (int rank = 0; rank < job_.size(); ++rank) loads.emplace_back(0, rank);
  for (const std::vector<int>& holders : entry.holders) {
    for (const int holder : holders) ++loads[rankOf[holder]].first;
  }
  std::priority_queue lightest(std::greater<>(), std::move(loads));
  std::map<int, int> receivers;
  for (const int shard : shards) {
    if (!entry.holders[shard].empty() || entry.partition.isEmpty(shard)) continue;
    const auto [load, rank] = lightest.top();
    lightest.pop();
    lightest.emplace(load + 1, receivers[shard] = rank);
  }
  return receivers;
}

void StoreParity::decodeLost(Entry& entry, const std::vector<int>& shards) {
  if (!entry.usesParity()) return;
  const std::map<int, int> receivers = chooseReceivers(entry, shards);
  if (receivers.empty()) return;
  const MemberIndex rankOf(job_.members());
  const std::map<ShardKey, Bytes>& parity = recordsOfVersion_[entry.parityVersion];
  ParitySources sources{keysOf(parity), {}, {}, {}};
  sources.read = [&](const ShardKey& key) {
    return parity.count(key) != 0 ? parity.at(key) : medium_.copyOf(key);
  };
  sources.findersOf = [&](const std::vector<ShardKey>& keys) {
    std::vector<int> finders;
    for (const ShardKey& key : keys) {
      const std::vector<int>& holders = entry.holders.at(key.shard);
      finders.push_back(key.entry.empty() || holders.empty() ? -1 : rankOf[holders.front()]);
    }
    return finders;
  };
  sources.receiverOf = [&](const ShardKey& key) {
    return receivers.count(key.shard) != 0 ? receivers.at(key.shard) : -1;
  };
  std::map<ShardKey, Bytes> decoded = decodeLostRecords(job_.libraryComm(), sources);

  std::vector<double> isBack;
  for (const auto& [shard, receiver] : receivers) {
    auto record = decoded.extract(entry.keyOf(shard));
    isBack.push_back(record ? 1 : 0);
    if (record) medium_.write(record.key(), std::move(record.mapped()));
  }
  sumOverRanks(job_.libraryComm(), isBack);
  job_.confirm();  // All list the new holders, or none does.
  auto back = isBack.begin();
  for (const auto& [shard, receiver] : receivers) {
    if (*back++ == 0) continue;
    entry.holders[shard] = {job_.members()[receiver]};
    entry.parityEpoch = -1;
  }
}

void StoreParity::dropUnlisted(const std::vector<Entry>& catalog) {
  for (auto each = recordsOfVersion_.begin(); each != recordsOfVersion_.end();) {
    const bool listed = std::any_of(catalog.begin(), catalog.end(), [&](const Entry& entry) {
      return entry.parityVersion == each->first;
    });
    each = listed ? std::next(each) : recordsOfVersion_.erase(each);
  }
}

std::size_t StoreParity::bytes() const {
  std::size_t bytes = 0;
  for (const auto& [version, records] : recordsOfVersion_) {
    for (const auto& [key, record] : records) bytes += record.size();
  }
  return bytes;
}

}  // namespace ESR
