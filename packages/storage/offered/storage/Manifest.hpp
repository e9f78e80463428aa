// What one rank's part of a checkpoint consists of. Part of format 1.
#pragma once

#include <algorithm>
#include <cstdint>

#include "storage/Medium.hpp"

namespace ESR {

// A chunk's record has its checksum for a version, so the same contents are the same record.
inline ShardKey keyOfChunk(const std::string& name, std::uint64_t checksum, int owner) {
  return {"chunk " + name, checksum, owner};
}

struct SavedChunk {
  std::string name;
  std::uint64_t checksum = 0;

  auto fields() { return std::tie(name, checksum); }
};

struct Manifest {
  static constexpr const char* entry = "manifest";

  std::uint64_t version = 0;
  std::int32_t owner = 0;
  std::int32_t ranks = 0;
  std::vector<SavedChunk> chunks;

  ShardKey key() const { return {entry, version, owner}; }
  ShardKey keyOf(const SavedChunk& chunk) const {
    return keyOfChunk(chunk.name, chunk.checksum, owner);
  }
  const SavedChunk* find(const std::string& name) const {
    const auto found = std::find_if(chunks.begin(), chunks.end(),
                                    [&](const SavedChunk& chunk) { return chunk.name == name; });
    return found != chunks.end() ? &*found : nullptr;
  }
  auto fields() { return std::tie(version, owner, ranks, chunks); }
};

}  // namespace ESR
