#include "storage/Medium.hpp"

namespace ESR {

void DramMedium::write(const ShardKey& key, Bytes shard) {
  shards_[key] = std::move(shard);
}

ByteSpan DramMedium::read(const ShardKey& key) const {
  return spanOf(shards_.at(key));
}

void DramMedium::erase(const ShardKey& key) {
  shards_.erase(key);
}

std::vector<ShardKey> DramMedium::keys() const {
  std::vector<ShardKey> keys;
  keys.reserve(shards_.size());
  for (const auto& [key, shard] : shards_) keys.push_back(key);
  return keys;
}

}  // namespace ESR
