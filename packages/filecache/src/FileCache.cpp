// How a FileCache begins and ends.
#include "filecache/FileCache.hpp"

#include <filesystem>

#include "CacheParts.hpp"
#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "comm/Ulfm.hpp"
#include "comm/Warning.hpp"

namespace ESR::Cache {

FileCache::FileCache(SharedComm comm, const std::string& path, const Settings& settings,
                     bool writable, bool hasOtherHandles)
    : comm_(std::move(comm)),
      path_(path),
      stamp_(drawStamp(*comm_)),
      isWritable_(writable),
      parts_(std::make_shared<CacheParts>()) {
  folder_ = settings.directory + "/" + folderPrefix(path) + inHex(stamp_);
  if (sizeOf(*comm_) != sizeOf(MPI_COMM_WORLD)) parts_->otherWriters = OtherWriters::OtherCaches;
  if (hasOtherHandles) parts_->otherWriters = OtherWriters::OtherHandles;
  try {
    setUp(path, settings);
  } catch (const CacheError&) {
    removePools();
    throw;
  } catch (...) {
    abandon();
    throw;
  }
}

FileCache::~FileCache() {
  abandon();
}

void FileCache::setUp(const std::string& path, const Settings& settings) {
  const MPI_Comm comm = *comm_;
  CacheParts& parts = *parts_;
  parts.stamp = stamp_;
  together(comm, [&] { parts.file = file_ = std::make_shared<TargetFile>(path, isWritable_); });
  Nodes& nodes = parts.nodes.emplace(comm_, folder_, settings.size, *parts.file);
  if (isWritable_) {
    const int mirrors = possibleMirrors(nodes, settings.mirrors);
    if (mirrors < settings.mirrors) {
      warnOnce(leads(comm), "esr_cache_mirrors is " + std::to_string(settings.mirrors) +
                                ", but the ranks of the file have failure domains for " +
                                std::to_string(mirrors));
    }
    parts.log.emplace(nodes,
                      Description{logVersion, stamp_, path, thisLaunch(), sizeOf(comm), mirrors},
                      settings.size);
  } else {
    rmdir(folder_.c_str());
  }
  Mark mark = Mark().next(Phase::Open);
  together(comm, [&] {
    if (!leads(comm)) return;
    if (isWritable_) {
      putNote(path,
              {stamp_, Note::State::Open, thisLaunch(), nameOfThisNode(), settings.directory});
      // The logs are of no use unless the file, as it is now, outlives a power failure too.
      parts.file->sync();
      syncDirectory(std::filesystem::path(path).parent_path());
    }
    mark.file = parts.fingerprintAfterChange();
  });
  mark = broadcast(comm, 0, mark);
  together(comm, [&] {
    if (nodes.isFirstOnNode()) nodes.state().mark = mark;
    if (parts.log) parts.log->setMark(mark);
  });
}

CacheParts& FileCache::parts() const {
  const std::shared_ptr<CacheParts> held = holdParts();
  if (!held) throw CacheError(MPI_ERR_IO, "the cache of " + path_ + " was given up after an error");
  return *held;
}

std::shared_ptr<CacheParts> FileCache::holdParts() const {
  const std::lock_guard lock(mutexOfPointer_);
  return parts_;
}

std::shared_ptr<CacheParts> FileCache::takeParts() {
  const std::lock_guard lock(mutex_);
  const std::lock_guard lockOfPointer(mutexOfPointer_);
  return std::move(parts_);
}

void FileCache::close() {
  try {
    withWholeFile(*comm_, Use::Ending);
    // Each log must say so itself, since they go one by one.
    together(*comm_, [&] {
      const std::lock_guard lock(mutex_);
      hasEnded_ = true;
      if (parts().log) parts_->log->setMark(parts_->mark());
    });
  } catch (const CacheError&) {
    takeParts();
    throw;
  }
  const std::exception_ptr failure = failureOfLastVersion(*comm_);
  removePools();
  if (failure) std::rethrow_exception(failure);
}

void FileCache::removePools() {
  const std::shared_ptr<CacheParts> parts = takeParts();
  if (!parts) throw ProcessFailure();
  together(*comm_, [&] {
    if (leads(*comm_) && parts->log) removeNote(parts->file->file(), stamp_);
  });
  together(*comm_, [&] {
    if (parts->nodes) parts->nodes->removeLogs();
    rmdir(folder_.c_str());
  });
}

void FileCache::abandon() {
  const std::lock_guard lock(mutex_);
  if (!parts_) return;
  Ulfm::revoke(*comm_);
  takeParts();
}

bool FileCache::isUsable() {
  const std::lock_guard lock(mutex_);
  if (parts_ && Ulfm::isBroken(*comm_)) abandon();
  return parts_ && !hasEnded_;
}

}  // namespace ESR::Cache
