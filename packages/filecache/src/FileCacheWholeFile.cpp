// What FileCache does while the file itself has all writes.
#include "Access.hpp"
#include "Versions.hpp"
#include "WriteBack.hpp"
#include "filecache/FileCache.hpp"

namespace ESR::Cache {

void FileCache::flushShare(MPI_Comm comm, bool directs) {
  if (comm != *comm_) {
    if (directs) parts_->nodes->askEach({Task::Flush});
  } else if (parts_ && parts_->nodes->ownPages().flush(parts_->mark().epoch, *parts_->file)) {
    parts_->file->sync();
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

void FileCache::sync(MPI_Comm comm, int versionsKept) {
  withWholeFile(comm, Use::Reading, [&] {
    if (versionsKept > 0) keepVersion(comm, path_, stamp_, versionsKept);
  });
}

void FileCache::syncFile() const {
  file_->sync();
}

}  // namespace ESR::Cache
