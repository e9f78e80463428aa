// All that one rank holds of an open cache.
#pragma once

#include <future>

#include "filecache/FileNotes.hpp"
#include "filecache/Together.hpp"
#include "logs/WriteLog.hpp"

namespace ESR::Cache {

// Who else in this launch may write the file.
enum class OtherWriters { None, OtherCaches, OtherHandles };

struct CacheParts {
  std::uint64_t stamp = 0;
  OtherWriters otherWriters = OtherWriters::None;
  std::shared_ptr<TargetFile> file;
  std::optional<Nodes> nodes;
  std::optional<WriteLog> log;  // unless the file is only read
  // Of a version. It goes first, and is awaited then, while the logs are still locked.
  std::future<void> copy;

  // Only in a turn or a pause.
  const Mark& mark() const { return nodes->state().mark; }

  bool isShared() const {
    return otherWriters == OtherWriters::OtherHandles ||
           (otherWriters == OtherWriters::OtherCaches && mayHaveBeenShared(file->file(), stamp));
  }

  // For the mark that follows a change by this cache.
  Fingerprint fingerprintAfterChange() const {
    if (log && isShared()) noteAsLeftBy(thisLaunch(), *file);
    return file->fingerprint();
  }

  // For a step that would leave the logs and the pages at odds if it failed half-way.
  template <class Step>
  void breakIfItFails(const Step& step) try {
    step();
  } catch (const CacheError&) {
    errorOf([&] { nodes->askEach({Task::Break}); });
    throw;
  } catch (...) {
    nodes->state().isBroken = true;
    throw;
  }
};

}  // namespace ESR::Cache
