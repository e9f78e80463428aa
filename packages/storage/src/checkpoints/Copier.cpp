#include "Copier.hpp"

namespace ESR {
namespace {

// Lets go of a lock, if there is one, for as long as it lives.
class Unlocked {
 public:
  explicit Unlocked(std::unique_lock<std::mutex>* lock) : lock_(lock) {
    if (lock_ != nullptr) lock_->unlock();
  }
  ~Unlocked() {
    if (lock_ != nullptr) lock_->lock();
  }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  std::unique_lock<std::mutex>* lock_;
};

}  // namespace

Copier::Copier(Shadow records, PreCopy form, int rank)
    : schedule(form), shadow(std::move(records)), rank_(rank) {
  if (form != PreCopy::None) thread_ = std::thread([this] { work(); });
}

Copier::~Copier() {
  closing_ = true;
  wake();
  if (thread_.joinable()) thread_.join();
}

Copier::Pause::Pause(Copier& copier) : copier_(copier) {
  std::unique_lock lock(copier.mutex);
  ++copier.pauses_;
  copier.changed_.wait(lock, [&] { return !copier.busy_; });
}

Copier::Pause::~Pause() {
  const std::lock_guard lock(copier_.mutex);
  --copier_.pauses_;
}

void Copier::receive(const ShardKey& key, Bytes bytes) {
  const std::lock_guard lock(mutex);
  // An earlier copy of the chunk that still waits is of no use any more.
  arrivals_.erase(std::remove_if(arrivals_.begin(), arrivals_.end(),
                                 [&](const auto& each) {
                                   return each.first.entry == key.entry &&
                                          each.first.shard == key.shard;
                                 }),
                  arrivals_.end());
  arrivals_.emplace_back(key, std::move(bytes));
  wake();
}

void Copier::work() {
  std::unique_lock lock(mutex);
  while (!closing_) {
    const bool free = pauses_ == 0 && !failed_;
    Chunks::value_type* next = free ? nextToCopy() : nullptr;
    if (next == nullptr && (!free || arrivals_.empty())) {
      // Neither a page fault nor the passing of the threshold can wake the thread.
      changed_.wait_for(lock, std::chrono::milliseconds(2));
      continue;
    }
    busy_ = true;
    try {
      if (next != nullptr) {
        copy(next->first, *next->second, &lock);
      } else {
        persistOneArrival(&lock);
      }
    } catch (const std::exception&) {
      failed_ = true;
    }
    busy_ = false;
    changed_.notify_all();
  }
}

Chunks::value_type* Copier::nextToCopy() {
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
void Copier::copy(const std::string& name, Chunk& chunk, std::unique_lock<std::mutex>* lock) {
  const unsigned writes = chunk.arm();
  const auto undisturbed = [&] {
    return lock == nullptr || (!closing_ && chunk.writes() == writes);
  };
  std::optional<std::uint64_t> checksum;
  std::optional<double> seconds;
  {
    const Unlocked unlocked(lock);
    checksum = PoolFormat::checksumOf({chunk.bytes()});
    const ShardKey key = keyOfChunk(name, *checksum, rank_);
    if (!shadow.has(key)) {
      latest_.erase({key.entry, rank_});
      makeRoom();
      const Stopwatch stopwatch;
      checksum = shadow.capture(key, chunk.bytes(), undisturbed);
      if (checksum) seconds = stopwatch.seconds();
    }
    if (checksum) latest_[{key.entry, rank_}] = *checksum;
  }
  chunk.copied = checksum;
  if (checksum) chunk.writesAtCopy = writes;
  if (seconds) {
    schedule.noteCopy(chunk.bytes().size, *seconds);
    bytesPersisted += chunk.bytes().size;
  }
}

std::uint64_t Copier::bringUpToDate(const std::string& name, Chunk& chunk) {
  chunk.holdOpen(false);
  const bool provablyClean = chunk.isGuarded() && chunk.copied &&
                             chunk.writes() == chunk.writesAtCopy &&
                             shadow.has(keyOfChunk(name, *chunk.copied, rank_));
  if (!provablyClean) copy(name, chunk, nullptr);
  latest_[{keyOfChunk(name, 0, rank_).entry, rank_}] = *chunk.copied;
  return *chunk.copied;
}

void Copier::persistOneArrival(std::unique_lock<std::mutex>* lock) {
  auto arrival = std::move(arrivals_.front());
  arrivals_.pop_front();
  const Unlocked unlocked(lock);
  const ShardKey& key = arrival.first;
  latest_[{key.entry, key.shard}] = key.version;
  makeRoom();
  shadow.put(key, spanOf(arrival.second));
}

void Copier::startOver(Shadow empty) {
  shadow = std::move(empty);
  arrivals_.clear();
  retain({}, false);
}

void Copier::drain() {
  failed_ = false;
  while (!arrivals_.empty()) persistOneArrival(nullptr);
}

void Copier::retain(std::vector<Manifest> manifests, bool arrivalsToo) {
  retained_ = std::move(manifests);
  for (auto each = latest_.begin(); each != latest_.end();)
    each = arrivalsToo && each->first.second != rank_ ? std::next(each) : latest_.erase(each);
}

// The version before the last goes only now, in case the last gets damaged.
void Copier::makeRoom() {
  std::set<ShardKey> wanted;
  for (const Manifest& manifest : retained_) {
    wanted.insert(manifest.key());
    for (const SavedChunk& chunk : manifest.chunks) wanted.insert(manifest.keyOf(chunk));
  }
  for (const auto& [name, checksum] : latest_) wanted.insert({name.first, checksum, name.second});
  shadow.eraseUnless([&](const ShardKey& key) { return wanted.count(key) != 0; });
}

}  // namespace ESR
