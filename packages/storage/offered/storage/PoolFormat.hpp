// Format 1 of a pool: a header, a directory, and the records' bytes. See doc/pool-format.md.
// Users have these on disk, so a change needs a new version and a reader for the old.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "storage/Medium.hpp"

namespace ESR::PoolFormat {

constexpr std::uint32_t version = 1;
constexpr std::array<char, 16> magic{'E',  'S',  'R',    ' ',  'p', 'o', 'o', 'l',
                                     '\r', '\n', '\x1a', '\n', 'p', 'm', 'e', 'm'};
// A PMDK pool has its own metadata first, so a reader looks this far for the magic.
constexpr std::size_t furthestHeader = std::size_t{8} << 20U;
constexpr std::size_t alignment = 64;

struct Header {
  std::array<char, 16> magic;
  std::uint32_t version;
  std::uint32_t records;  // places in the directory
  std::uint64_t stamp;
  std::array<char, 216> runName;
  std::uint64_t checksum;  // of the fields above
};

// All zero where the place is free.
struct DirectoryEntry {
  std::array<char, 80> name;
  std::uint64_t version;
  std::uint64_t shard;
  std::uint64_t offset;  // from the header
  std::uint64_t size;
  std::uint64_t dataChecksum;
  std::uint64_t checksum;  // of the fields above
};

static_assert(sizeof(Header) == 256 && sizeof(DirectoryEntry) == 128);
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "pools are little-endian");

constexpr std::size_t aligned(std::size_t bytes) {
  return (bytes + alignment - 1) / alignment * alignment;
}

constexpr std::size_t offsetOfEntry(std::size_t place) {
  return sizeof(Header) + place * sizeof(DirectoryEntry);
}

// In place of the checksum of a record's bytes. Their reader must test them by other means.
constexpr std::uint64_t noChecksum = 0;

class Checksum {
 public:
  Checksum();
  void add(ByteSpan bytes);
  std::uint64_t value() const;

 private:
  alignas(64) std::array<std::byte, 1024> state_;
};

// XXH3, 64 bits, of the pieces end to end.
std::uint64_t checksumOf(const std::vector<ByteSpan>& pieces);

template <class T>
ByteSpan bytesOf(const T& value) {
  return {reinterpret_cast<const std::byte*>(&value), sizeof(T)};
}

template <class T>
std::uint64_t ownChecksum(const T& value) {
  return checksumOf({{bytesOf(value).data, sizeof(T) - sizeof(value.checksum)}});
}

}  // namespace ESR::PoolFormat
