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
};

template <class Archive>
void transfer(Archive& archive, ShardKey& key) {
  archive(key.entry, key.version, key.shard);
}

class Medium {
 public:
  virtual ~Medium() = default;
  virtual void write(const ShardKey& key, Bytes shard) = 0;
  // Valid until the medium next changes.
  virtual ByteSpan read(const ShardKey& key) const = 0;
  virtual void erase(const ShardKey& key) = 0;
  virtual std::vector<ShardKey> keys() const = 0;
  // If so, a submitter's own copy is worth making, and after a failure keys() tells who can read
  // it.
  virtual bool outlivesItsRank() const { return false; }
};

class DramMedium final : public Medium {
 public:
  void write(const ShardKey& key, Bytes shard) override;
  ByteSpan read(const ShardKey& key) const override;
  void erase(const ShardKey& key) override;
  std::vector<ShardKey> keys() const override;

 private:
  std::map<ShardKey, Bytes> shards_;
};

}  // namespace ESR
