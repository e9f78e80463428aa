// Where one rank keeps the shards that it holds.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "ESR_Bytes.hpp"

namespace ESR {

struct ShardKey {
  std::string entry;
  unsigned long long version = 0;
  int shard = 0;

  bool operator<(const ShardKey& other) const {
    return std::tie(entry, version, shard) < std::tie(other.entry, other.version, other.shard);
  }
  auto fields() { return std::tie(entry, version, shard); }
};

template <class Value>
std::vector<ShardKey> keysOf(const std::map<ShardKey, Value>& records) {
  std::vector<ShardKey> keys;
  keys.reserve(records.size());
  for (const auto& [key, value] : records) keys.push_back(key);
  return keys;
}

// In RAM; a subclass keeps them elsewhere.
class Medium {
 public:
  virtual ~Medium() = default;
  virtual void write(const ShardKey& key, Bytes shard) { shards_[key] = std::move(shard); }
  // Valid until the medium next changes.
  virtual ByteSpan read(const ShardKey& key) const { return spanOf(shards_.at(key)); }
  virtual void erase(const ShardKey& key) { shards_.erase(key); }
  virtual std::vector<ShardKey> keys() const { return keysOf(shards_); }
  // If so, a submitter's own copy is worth making, and after a failure keys() tells who can read
  // it.
  virtual bool outlivesItsRank() const { return false; }

 protected:
  std::map<ShardKey, Bytes> shards_;
};

}  // namespace ESR
