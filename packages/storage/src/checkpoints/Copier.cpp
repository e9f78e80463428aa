#include "Copier.hpp"

namespace ESR {

Copier::Copier(std::unique_ptr<VersionWriter> given, PreCopy form, int rank)
    : schedule(form), writer(std::move(given)), rank_(rank) {
  if (form != PreCopy::None) thread_.emplace([this] { return copyAhead(); });
}

// After an error it rests until the next checkpoint, which meets that error itself.
bool Copier::copyAhead() try {
  if (!writer->pools.settled(false) || !writer->pools.error().empty()) return false;
  if (Chunks::value_type* next = nextToCopy()) {
    copy(next->first, *next->second, true);
    return true;
  }
  const std::optional<Record> arrival = writer->peers.takeArrival();
  return arrival && writer->writeAhead(*arrival);
} catch (const std::exception&) {
  return false;
}

Chunks::value_type* Copier::nextToCopy() {
  const std::lock_guard lock(mutex);
  Chunks::value_type* next = nullptr;
  for (auto& entry : chunks) {
    Chunk& chunk = *entry.second;
    const bool active = chunk.writes() != chunk.writesSeen;
    schedule.observe(chunk);
    if (active && chunk.isGuarded()) {
      chunk.arm();  // If it faults again by the next look, the write is still going on.
    } else if (chunk.writes() != chunk.writesAtCopy && schedule.hasSettled(chunk) &&
               (next == nullptr || chunk.lastWrite < next->second->lastWrite)) {
      next = &entry;
    }
  }
  return schedule.isPastThreshold() ? next : nullptr;
}

// In the background, it gives up if a write gets in the way.
void Copier::copy(const std::string& name, Chunk& chunk, bool inBackground) {
  std::unique_lock lock(mutex);
  const unsigned writes = chunk.arm();
  lock.unlock();
  ShardKey key = keyOfChunk(name, PoolFormat::checksumOf({chunk.bytes()}), rank_);
  const bool isNew = !writer->pools.has(key);
  const Stopwatch stopwatch;
  const bool needsCopy = isNew && writer->set.settings.onStorageRanks;
  const bool whole = !needsCopy && writer->writeAhead({key, {chunk.bytes()}}, [&] {
    return !inBackground || (!closing_ && chunk.writes() == writes);
  });
  if (!whole && !inBackground) {  // Another thread of the application may be writing to it.
    const Bytes still(chunk.bytes().data, chunk.bytes().data + chunk.bytes().size);
    key.version = PoolFormat::checksumOf({spanOf(still)});
    writer->writeAhead({key, {spanOf(still)}});
  }
  lock.lock();
  chunk.copied.reset();
  if (!whole && inBackground) return;
  chunk.copied = key.version;
  chunk.writesAtCopy = writes;
  if (!isNew) return;
  schedule.noteCopy(chunk.bytes().size, stopwatch.seconds());
  bytesPersisted += chunk.bytes().size;
}

std::uint64_t Copier::bringUpToDate(const std::string& name, Chunk& chunk) {
  chunk.holdOpen(false);
  const bool provablyClean = chunk.isGuarded() && chunk.copied &&
                             chunk.writes() == chunk.writesAtCopy &&
                             writer->pools.has(keyOfChunk(name, *chunk.copied, rank_));
  if (provablyClean) {
    writer->writeAhead({keyOfChunk(name, *chunk.copied, rank_)});  // so that it stays
  } else {
    copy(name, chunk, false);
  }
  return *chunk.copied;
}

}  // namespace ESR
