// A rank's log of writes, as arrays in a series of pools. See doc/pool-format.md. Users have these
// on disk, so a change needs a new version and a reader for the old.
#pragma once

#include <optional>
#include <tuple>

#include "TargetFile.hpp"
#include "storage/PoolFormat.hpp"
#include "storage/PoolName.hpp"

namespace ESR::Cache {

constexpr std::uint64_t logVersion = 1;

namespace Arrays {
inline const std::string description = "cache";
inline const std::string marks = "marks";
inline const std::string count = "count";
inline const std::string writes = "log";
}  // namespace Arrays

std::string inHex(std::uint64_t number);
// What the names of a file's caches begin with. Without a file, those of all caches.
std::string folderPrefix(const std::string& file = "");

// One copy of one rank's log.
struct LogName {
  int writer = 0;
  int holder = 0;

  PoolName pool(int segment) const { return {0, segment, holder, writer}; }
  bool operator<(const LogName& other) const {
    return std::tie(writer, holder) < std::tie(other.writer, other.holder);
  }
};

// A log's bytes are cut into segments, one to a pool.
std::uint64_t startOfSegment(int segment);
int segmentAt(std::uint64_t position);
// There is always one.
inline int segmentsFor(std::uint64_t bytes) {
  return bytes == 0 ? 1 : segmentAt(bytes - 1) + 1;
}
inline std::uint64_t sizeOfSegment(int segment) {
  return startOfSegment(segment + 1) - startOfSegment(segment);
}

struct Description {
  std::uint64_t version = logVersion;
  std::uint64_t stamp = 0;
  std::string file;
  std::string launch;
  std::int32_t ranks = 0;
  std::int32_t mirrors = 0;

  auto fields() { return std::tie(version, stamp, file, launch, ranks, mirrors); }
};

enum class Phase : std::uint64_t {
  Opening = 1,  // MPI_File_open has returned on no rank
  Open,
  WritingBack,  // the file is changing, and its fingerprint does not hold
  Ended
};

// The state of the whole cache. Of those in all its logs, the one with the highest serial counts.
struct Mark {
  std::uint64_t serial = 0;
  std::uint64_t epoch = 1;  // the writes of earlier ones are in the file
  Phase phase = Phase::Opening;
  Fingerprint file;

  Mark next(Phase nextPhase) const { return {serial + 1, epoch, nextPhase, file}; }
};

// A mark stands twice, so that a torn or damaged one leaves the other.
constexpr std::size_t markSlots = 2;
constexpr std::size_t markSlotSize = 128;

// Its extents follow, then their bytes, then padding up to a multiple of 64.
struct WriteHeader {
  std::uint64_t epoch = 0;
  std::uint64_t index = 0;  // in this log and epoch
  std::uint64_t time = 0;   // higher than that of every earlier write to the same bytes
  std::uint64_t extents = 0;
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;  // of the stamp, the fields above, the extents and the bytes

  std::uint64_t sizeBeforeBytes() const { return sizeof(WriteHeader) + extents * sizeof(Extent); }
  std::uint64_t sizeInLog() const { return PoolFormat::aligned(sizeBeforeBytes() + bytes); }
  PoolFormat::Checksum beginChecksum(std::uint64_t stamp, const Extents& list) const;
};

static_assert(sizeof(Mark) == 64 && sizeof(WriteHeader) == 48 && sizeof(Extent) == 16);

// How many writes are known to be whole, in one word that cannot tear. It tells damage from the
// end of the log.
constexpr unsigned countBits = 40;
inline std::uint64_t packCount(std::uint64_t epoch, std::uint64_t writes) {
  return epoch << countBits | writes;
}
inline std::uint64_t countIn(std::uint64_t word, std::uint64_t epoch) {
  const std::uint64_t writes = word ^ packCount(epoch, 0);
  return writes >> countBits == 0 ? writes : 0;
}

// The bytes, after their checksum and their size; and back.
Bytes seal(ByteSpan bytes);
std::optional<ByteSpan> unseal(ByteSpan sealed);

// Nothing if the slot is torn or damaged.
std::optional<Mark> markIn(const std::byte* slots, std::size_t slot);
// That of the newest mark, if there is any.
std::size_t newestSlot(const std::byte* slots);

}  // namespace ESR::Cache
