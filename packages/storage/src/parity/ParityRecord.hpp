// One seat's checks, and what they were computed from. doc/pool-format.md has the layout.
#pragma once

#include <cstdint>

#include "ParityCode.hpp"
#include "storage/Medium.hpp"

namespace ESR {

struct CoveredRecord {
  ShardKey key;  // without an entry if the seat has none
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;

  auto fields() { return std::tie(key, size, checksum); }
};

struct ParityHeader {
  std::int32_t checks = 0;
  std::int32_t seat = 0;
  std::vector<CoveredRecord> covered;  // by seat

  ParityCode code() const;
  auto fields() { return std::tie(checks, seat, covered); }
};

namespace ParityRecord {

// With checks of zero.
Bytes blank(const ParityHeader& header);
// The header may differ from the blank's in its checksums.
void seal(Bytes& record, const ParityHeader& header);
// Nothing if the record is damaged.
std::optional<ParityHeader> headerOf(ByteSpan record);

// They come last.
inline std::size_t offsetOfChecks(std::size_t recordSize, const ParityCode& code) {
  return recordSize - code.checkBytes();
}

}  // namespace ParityRecord
}  // namespace ESR
