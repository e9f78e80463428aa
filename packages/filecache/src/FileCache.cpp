#include "filecache/FileCache.hpp"

#include <filesystem>
#include <random>

#include "Access.hpp"
#include "Versions.hpp"
#include "WriteBack.hpp"
#include "comm/Collectives.hpp"
#include "comm/Ulfm.hpp"
#include "comm/Warning.hpp"
#include "filecache/FileNotes.hpp"

namespace ESR::Cache {
namespace {

std::uint64_t newStamp() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>(1)(source);
}

std::string thisHost() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  return name.data();
}

void cutOffAt(std::uint64_t size, Extents& extents) {
  const auto cut = std::find_if(extents.begin(), extents.end(),
                                [&](const Extent& extent) { return extent.end() > size; });
  if (cut == extents.end()) return;
  cut->size = size - std::min(size, cut->offset);
  extents.erase(cut + 1, extents.end());
}

}  // namespace

FileCache::FileCache(SharedComm comm, const std::string& path, const Settings& settings,
                     bool writable)
    : comm_(std::move(comm)),
      path_(path),
      stamp_(broadcast(*comm_, 0, newStamp())),
      isWritable_(writable),
      parts_(std::make_unique<CacheParts>()) {
  folder_ = settings.directory + "/" + folderPrefix(path) + inHex(stamp_);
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
  together(comm, [&] { parts.file.emplace(path, isWritable_); });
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
      putNote(parts.file->file(), {stamp_, thisLaunch(), thisHost(), settings.directory});
      // The logs are of no use unless the file, as it is now, outlives a power failure too.
      parts.file->sync();
      syncDirectory(std::filesystem::path(path).parent_path());
    }
    mark.file = parts.file->fingerprint();
  });
  mark = broadcast(comm, 0, mark);
  together(comm, [&] {
    if (nodes.isFirstOnNode()) nodes.state().mark = mark;
    if (parts.log) parts.log->setMark(mark);
  });
}

CacheParts& FileCache::parts() const {
  if (!parts_)
    throw CacheError(MPI_ERR_IO, "the cache of " + path_ + " was given up after an error");
  return *parts_;
}

template <class Action>
std::optional<std::uint64_t> FileCache::inTurn(bool exclusively, const Action& action) {
  const std::lock_guard lock(mutex_);
  if (hasEnded_) return std::nullopt;
  std::optional<Turn> turn;
  std::optional<Pause> pause;
  if (exclusively) {
    pause.emplace(*parts().nodes);
  } else {
    turn.emplace(*parts().nodes);
  }
  if (parts_->mark().phase != Phase::Ended) return action();
  hasEnded_ = true;
  return std::nullopt;
}

bool FileCache::tryWrite(const Extents& extents, const std::byte* bytes) {
  WriteLog& log = *parts_->log;
  Nodes& nodes = *parts_->nodes;
  log.follow(parts_->mark());
  if (!log.makeRoom(extents)) return false;
  std::vector<Errand> errands = nodes.errandsFor(extents, bytes);
  for (Errand& errand : errands) errand.order.task = Task::Reserve;
  nodes.ask(errands);
  // Writes to the same bytes meet at their home, so its clock puts them in order.
  std::uint64_t time = 0;
  for (const Errand& errand : errands) {
    if (!errand.answer.granted) return false;
    time = std::max(time, errand.answer.value + 1);
  }
  for (Errand& errand : errands) errand.order = {Task::Write, {}, time};
  parts_->breakIfItFails([&] {
    log.append(time, extents, bytes);
    nodes.ask(errands);
  });
  return true;
}

void FileCache::makeRoomAndWrite(const Extents& extents, const std::byte* bytes) {
  WriteLog& log = *parts_->log;
  const auto emptyCache = [&](const std::function<void(WriteBack&)>& writeToFile) {
    WriteBack writeBack(*parts_);
    writeBack.dropPages();
    const std::exception_ptr failure = errorOf([&] { writeToFile(writeBack); });
    writeBack.finish();
    if (failure) std::rethrow_exception(failure);
  };
  emptyCache([&](WriteBack& writeBack) {
    parts_->nodes->askEach({Task::Flush});
    writeBack.commit();
  });
  if (tryWrite(extents, bytes)) return;
  log.shrink();
  if (tryWrite(extents, bytes)) return;
  emptyCache([&](WriteBack& writeBack) { writeBack.writeThrough(extents, bytes); });
  log.shrink();
}

std::optional<std::uint64_t> FileCache::write(const Extents& extents, const std::byte* bytes,
                                              bool exclusively) {
  const std::uint64_t size = bytesIn(extents);
  const auto fits = [&] { return size == 0 || tryWrite(extents, bytes); };
  if (!exclusively && inTurn(false, [&] { return fits() ? 1 : 0; }) == 1U) return size;
  return inTurn(true, [&] {
    // Another rank may have made room while this one waited for its pause.
    if (!fits()) makeRoomAndWrite(extents, bytes);
    return size;
  });
}

// Only near the end of the file must all nodes be asked.
std::uint64_t FileCache::sizeIfBelow(std::uint64_t end) {
  const Mark& mark = parts_->mark();
  if (serialOfKnownSize_ != mark.serial) knownSize_ = mark.file.size;
  serialOfKnownSize_ = mark.serial;
  if (knownSize_ >= end) return knownSize_;
  for (const Errand& errand : parts_->nodes->askEach({Task::Measure}))
    knownSize_ = std::max(knownSize_, errand.answer.value);
  return knownSize_;
}

std::optional<std::uint64_t> FileCache::read(Extents extents, std::byte* bytes, bool exclusively) {
  return inTurn(exclusively, [&] {
    std::uint64_t end = 0;
    for (const Extent& extent : extents) end = std::max(end, extent.end());
    cutOffAt(sizeIfBelow(end), extents);
    std::vector<Errand> errands = parts_->nodes->errandsFor(extents, bytes);
    for (Errand& errand : errands) errand.order.task = Task::Read;
    parts_->nodes->ask(errands);
    return bytesIn(extents);
  });
}

std::optional<std::uint64_t> FileCache::size() {
  return inTurn(false, [&] { return sizeIfBelow(UINT64_MAX); });
}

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
      if (use == Use::Changing && parts_) parts_->file->sync();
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
    if (versionsKept > 0) keepVersion(comm, path_, versionsKept);
  });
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
    const std::lock_guard lock(mutex_);
    parts_.reset();
    throw;
  }
  removePools();
}

void FileCache::removePools() {
  std::unique_lock lock(mutex_);
  const std::unique_ptr<CacheParts> parts = std::move(parts_);
  lock.unlock();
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
  parts_.reset();
}

bool FileCache::isUsable() {
  const std::lock_guard lock(mutex_);
  if (parts_ && Ulfm::isBroken(*comm_)) abandon();
  return parts_ && !hasEnded_;
}

}  // namespace ESR::Cache
