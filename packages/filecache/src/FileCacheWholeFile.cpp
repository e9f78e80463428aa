// What FileCache does while the file itself has all writes.
#include "Access.hpp"
#include "WriteBack.hpp"
#include "comm/Collectives.hpp"
#include "filecache/FileCache.hpp"
#include "versions/Versions.hpp"

namespace ESR::Cache {

void FileCache::flushShare(MPI_Comm comm, bool directs) {
  const std::shared_ptr<CacheParts> held = holdParts();
  if (comm != *comm_) {
    if (directs) held->nodes->askEach({Task::Flush});
  } else if (held && held->nodes->ownPages().flush(held->mark().epoch, *file_)) {
    file_->sync();
  }
}

// Unless another thread waits to write, which then does it.
void FileCache::clearOwnLog() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock && parts_ && parts_->log) parts_->log->follow(parts_->mark());
}

void FileCache::withWholeFile(MPI_Comm comm, Use use, const std::function<void()>& call) {
  // A rank that has yet to arrive may need a turn.
  together(comm, [&] {
    if (!hasEnded_) parts();
  });
  std::unique_lock lock(mutex_, std::defer_lock);
  std::optional<Pause> pause;
  std::optional<WriteBack> writeBack;
  Phase after = Phase::Open;
  const std::exception_ptr failure = errorOf([&] {
    together(comm, [&] {
      if (!leads(comm) || hasEnded_) return;
      lock.lock();
      pause.emplace(*parts().nodes);
      hasEnded_ = parts_->mark().phase == Phase::Ended;
      if (!hasEnded_) writeBack.emplace(*parts_);
    });
    together(comm, [&] { flushShare(comm, writeBack.has_value()); });
    together(comm, [&] {
      if (!writeBack) return;
      writeBack->commit();
      if (use != Use::Reading) writeBack->dropPages();
      if (use == Use::Ending) after = Phase::Ended;
    });
    together(comm, [&] { clearOwnLog(); });
    together(comm, call);
    together(comm, [&] {
      if (use == Use::Changing) syncFile();
    });
  });
  // No rank leaves, and perhaps stops its server, before the pause is over.
  together(comm, [&] {
    const std::exception_ptr last = errorOf([&] {
      if (writeBack) writeBack->finish(after);
    });
    pause.reset();
    if (last) std::rethrow_exception(last);
  });
  if (failure) std::rethrow_exception(failure);
}

// All writes go to the cache, so the file stays as it is until the next pause, which awaits the
// copy.
void FileCache::keepVersion(MPI_Comm comm, int kept) {
  const std::shared_ptr<CacheParts> held = holdParts();
  const bool isShared =
      onAnyRank(comm, !held || hasEnded_ || held->otherWriters != OtherWriters::None);
  const VersionWork work = beginVersion(comm, path_, stamp_, kept, isShared);
  const bool isInBackground = comm == *comm_ && work.isLong && !isShared;
  together(comm, [&] {
    if (!isInBackground) return work.finish();
    std::atomic<int>& copiers = held->nodes->state().copiers;
    ++copiers;
    std::shared_ptr<void> counted(nullptr, [&copiers](void* /*none*/) { --copiers; });
    held->copy = std::async(std::launch::async, [work, counted = std::move(counted)]() mutable {
      const std::shared_ptr<void> untilFinished = std::move(counted);
      work.finish();
    });
  });
}

std::exception_ptr FileCache::failureOfLastVersion(MPI_Comm comm) {
  return errorOf([&] {
    together(comm, [&] {
      const std::shared_ptr<CacheParts> held = holdParts();
      if (comm == *comm_ && held && held->copy.valid()) held->copy.get();
    });
  });
}

void FileCache::sync(MPI_Comm comm, int versionsKept) {
  withWholeFile(comm, Use::Reading, [&] {
    if (versionsKept == 0) return;
    const std::exception_ptr failure = failureOfLastVersion(comm);
    keepVersion(comm, versionsKept);
    if (failure) std::rethrow_exception(failure);
  });
}

void FileCache::syncFile() const {
  file_->sync();
}

}  // namespace ESR::Cache
