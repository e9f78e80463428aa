// Where one rank keeps the shards that it holds.
#pragma once

#include <functional>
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
  // A shard that is made only when it is read.
  void promise(const ShardKey& key, std::function<Bytes()> make) {
    promised_[key] = std::move(make);
  }
  // Valid until the medium next changes.
  ByteSpan read(const ShardKey& key) const {
    if (shards_.count(key) == 0) shards_.emplace(key, promised_.at(key)());
    return spanOf(shards_.at(key));
  }
  // Keeps nothing of a promised shard.
  Bytes copyOf(const ShardKey& key) const {
    return shards_.count(key) != 0 ? shards_.at(key) : promised_.at(key)();
  }
  virtual void erase(const ShardKey& key) {
    shards_.erase(key);
    promised_.erase(key);
  }
  std::vector<ShardKey> keys() const {
    std::vector<ShardKey> keys = keysOf(shards_);
    for (const auto& [key, make] : promised_) {
      if (shards_.count(key) == 0) keys.push_back(key);
    }
    return keys;
  }
  std::size_t bytes() const {
    std::size_t bytes = 0;
    for (const auto& [key, shard] : shards_) bytes += shard.size();
    return bytes;
  }
  // If so, a submitter's own copy is worth making, and after a failure keys() tells who can read
  // it.
  virtual bool outlivesItsRank() const { return false; }

 protected:
  mutable std::map<ShardKey, Bytes> shards_;

 private:
  std::map<ShardKey, std::function<Bytes()>> promised_;
};

}  // namespace ESR
