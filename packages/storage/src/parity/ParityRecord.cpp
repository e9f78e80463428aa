#include "ParityRecord.hpp"

#include <algorithm>

#include "comm/Wire.hpp"
#include "storage/ParityGroups.hpp"
#include "storage/PoolFormat.hpp"

namespace ESR {
namespace {

constexpr std::size_t checksumBytes = sizeof(std::uint64_t);

ByteSpan afterChecksum(ByteSpan record) {
  return {record.data + checksumBytes, record.size - checksumBytes};
}

}  // namespace

ParityCode ParityHeader::code() const {
  std::uint64_t longest = 0;
  for (const CoveredRecord& record : covered) longest = std::max(longest, record.size);
  return {static_cast<int>(covered.size()), checks, longest};
}

Bytes ParityRecord::blank(const ParityHeader& header) {
  return Bytes(checksumBytes + pack(header).size() + header.code().checkBytes(), std::byte{0});
}

void ParityRecord::seal(Bytes& record, const ParityHeader& header) {
  const Bytes packed = pack(header);
  std::copy(packed.begin(), packed.end(), record.begin() + checksumBytes);
  storeUnaligned(record.data(), PoolFormat::checksumOf({afterChecksum(spanOf(record))}));
}

// A checksum shows that a record is as it was written, not that ESR wrote it.
std::optional<ParityHeader> ParityRecord::headerOf(ByteSpan record) try {
  if (record.size < checksumBytes ||
      loadUnaligned<std::uint64_t>(record.data) != PoolFormat::checksumOf({afterChecksum(record)}))
    return std::nullopt;
  auto header = unpack<ParityHeader>(afterChecksum(record));
  const auto seats = static_cast<long long>(header.covered.size());
  const auto isPlausible = [&](const CoveredRecord& each) {
    return each.size / mostSeatsInGroup <= record.size && each.key.shard >= 0;
  };
  if (seats > mostSeatsInGroup || header.checks < 1 || header.checks >= seats || header.seat < 0 ||
      header.seat >= seats ||
      !std::all_of(header.covered.begin(), header.covered.end(), isPlausible) ||
      checksumBytes + pack(header).size() + header.code().checkBytes() != record.size)
    return std::nullopt;
  return header;
} catch (const std::out_of_range&) {
  return std::nullopt;
}

}  // namespace ESR
