#include "filecache/StoredCache.hpp"

#include <filesystem>
#include <fstream>

#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "comm/Warning.hpp"
#include "filecache/FileNotes.hpp"
#include "filecache/Together.hpp"
#include "logs/LogPools.hpp"
#include "recovery/Replay.hpp"
#include "recovery/Survey.hpp"
#include "versions/Versions.hpp"

namespace ESR::Cache {
namespace {

namespace fs = std::filesystem;

// Collective. What the first rank makes of it.
template <class Compute>
auto onLeader(MPI_Comm comm, const Compute& compute) {
  decltype(compute()) value{};
  together(comm, [&] {
    if (leads(comm)) value = compute();
  });
  return comm == MPI_COMM_NULL ? value : broadcast(comm, 0, value);
}

// A forced recovery may find no file.
Fingerprint settledFingerprintOf(const std::string& path) {
  if (!fs::exists(path)) {
    const std::ofstream created(path, std::ios::app);
    syncDirectory(fs::path(path).parent_path());
  }
  const TargetFile file(path, true);
  errorOf([&] { file.sync(); });
  return file.fingerprint();
}

// Drafts of pools, and pages, have never held a write.
void removeFolder(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(folder, ignored)) {
    if (path.extension() == unfinishedSuffix && !PoolReader(path).isLocked())
      fs::remove(path, ignored);
  }
  fs::remove(folder, ignored);
}

}  // namespace

class StoredCache::Impl {
 public:
  Impl(MPI_Comm comm, std::string name, Holdings holdings)
      : comm(comm),
        name(std::move(name)),
        stamp(std::strtoull(&this->name[folderPrefix("/").size()], nullptr, 16)),
        holdings(std::move(holdings)) {}

  Verdict examine(bool takesLocks) {
    if (takesLocks) together(comm, [&] { awaitOtherRecoveries(); });
    survey = Survey::of(comm, holdings, {});
    if (survey.logs.empty()) return Verdict::WithoutLogs;
    if (takesLocks && survey.locked() == survey.logs.size() &&
        onLeader(comm, [&] { return survey.description.launch == thisLaunch(); }))
      return Verdict::InUseByThisLaunch;
    if (takesLocks ? !takeLocks() : survey.locked() > 0) return Verdict::InUse;
    // Until they had the locks, the logs could change.
    if (takesLocks) survey = Survey::of(comm, holdings, {});
    if (survey.logs.empty()) return Verdict::WithoutLogs;
    if (survey.description.ranks == 0) return Verdict::Incomplete;
    if (survey.wasOpening || survey.mark.phase == Phase::Ended ||
        onLeader(comm, [&] { return isNotedAs(Note::State::Ended); }))
      return Verdict::Empty;
    survey = Survey::of(comm, holdings, survey.mark.epoch);
    for (const auto& [writer, log] : survey.bestLogs()) {
      writes += log.writes;
      bytes += log.bytes;
    }
    fileHasChanged = writes > 0 && onLeader(comm, [&] { return isFileChanged(); });
    if (!survey.lostWriters().empty()) return Verdict::Incomplete;
    return fileHasChanged ? Verdict::FileChanged : writes > 0 ? Verdict::Whole : Verdict::Empty;
  }

  void setMark(const Mark& mark) {
    together(comm, [&] {
      for (LogPools& log : taken) log.setMark(mark);
    });
    survey.mark = mark;
  }

  const std::string& file() const { return survey.description.file; }
  bool isAllHere() const {
    const Description& about = survey.description;
    return survey.logs.size() == static_cast<std::size_t>(about.ranks) * (1 + about.mirrors);
  }

  MPI_Comm comm;
  std::string name;
  std::uint64_t stamp;
  Holdings holdings;
  Survey survey;
  std::optional<File> folderLock;  // outlives the locks on the logs
  std::vector<LogPools> taken;
  Verdict verdict = Verdict::InUse;
  std::uint64_t writes = 0;
  std::uint64_t bytes = 0;
  bool fileHasChanged = false;

 private:
  // Ranks that open a file each alone all find its old cache. One recovers it, and its locks on the
  // logs must not look like those of a running job. All lock the folders in the order of the names.
  void awaitOtherRecoveries() try {
    if (!holdings.isFirstToSee) return;
    folderLock.emplace(holdings.folders.front(), O_RDONLY | O_DIRECTORY);
    while (flock(**folderLock, LOCK_EX) != 0 && errno == EINTR) {
    }
  } catch (const SystemError&) {
    return;  // The survey tells whether it is unreadable or gone.
  }

  bool takeLocks() {
    const auto deadline = deadlineForLocks();
    bool hasAll = true;
    for (const auto& [log, folder] : holdings.folderOfLog) {
      try {
        std::optional<LogPools> pools = LogPools::takeUp(folder, log, deadline);
        hasAll = pools.has_value();
        if (!pools) break;
        taken.push_back(std::move(*pools));
        // After a kill, its last write or mark may be whole in the caches only.
        for (const std::string& pool : poolsOf(folder, log)) fsync(*File(pool, O_RDONLY));
      } catch (const std::exception&) {
        continue;  // The survey tells whether it is damaged or gone.
      }
    }
    return comm == MPI_COMM_NULL ? hasAll : onAllRanks(comm, hasAll);
  }

  bool isNotedAs(Note::State state) const {
    const std::vector<Note> notes = notesOn(file());
    return std::any_of(notes.begin(), notes.end(), [&](const Note& note) {
      return note.stamp == stamp && note.state == state;
    });
  }

  bool isFileChanged() const {
    if (!fs::exists(file())) return true;
    const TargetFile target(file(), access(file().c_str(), R_OK) != 0);
    if (isAsLeftBy(survey.description.launch, target)) return false;
    if (survey.mark.phase == Phase::Open) return target.hasChangedSince(survey.mark.file, true);
    // A write-back was cut short, which may have changed any byte of a write but shortened nothing.
    const Fingerprint& before = survey.mark.file;
    const Fingerprint now = target.status();
    std::uint64_t longest = before.size;
    for (const LogSurvey& log : survey.logs) longest = std::max(longest, log.end);
    if (!survey.lostWriters().empty() || hasBeenSharedBy(survey.description.launch, target.file()))
      longest = now.size;
    return now.identity != before.identity || now.size < before.size || now.size > longest ||
           isNotedAs(Note::State::Overtaken);
  }
};

std::vector<StoredCache> StoredCache::find(MPI_Comm comm,
                                           const std::vector<std::string>& directories,
                                           const std::string& file) {
  std::vector<StoredCache> caches;
  for (auto& [name, holdings] : listCaches(comm, directories, folderPrefix(file)))
    caches.push_back(StoredCache(std::make_unique<Impl>(comm, name, std::move(holdings))));
  return caches;
}

StoredCache::StoredCache(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
StoredCache::StoredCache(StoredCache&& other) noexcept = default;
StoredCache::~StoredCache() = default;

Verdict StoredCache::examine(bool takesLocks) {
  return impl_->verdict = impl_->examine(takesLocks);
}

const std::string& StoredCache::name() const {
  return impl_->name;
}

std::string StoredCache::summary() const {
  const Impl& cache = *impl_;
  if (cache.verdict == Verdict::WithoutLogs) return cache.name + " has no logs";
  if (cache.file().empty())
    return cache.name + " cannot be read, is damaged, or is of a newer format";
  const std::string subject = "the cache of " + cache.file();
  const std::string holds = subject + " has " + std::to_string(cache.writes) + " writes of " +
                            std::to_string(cache.bytes) + " bytes";
  const std::string changed = "someone else has changed or removed the file";
  switch (cache.verdict) {
    case Verdict::Empty:
      return subject + " has nothing to write back";
    case Verdict::Whole:
      return holds + ", and is whole";
    case Verdict::Incomplete:
      return holds + ", but the logs of " + listRanks(cache.survey.lostWriters()) +
             " are missing or damaged" + (cache.fileHasChanged ? ", and " + changed : "");
    case Verdict::FileChanged:
      return holds + ", but " + changed;
    default:
      return subject + " is in use by a running job";
  }
}

void StoredCache::writeBack() {
  Impl& cache = *impl_;
  together(cache.comm, [&] {
    const Mark& mark = cache.survey.mark;
    if (leads(cache.comm) && mark.phase == Phase::Open && access(cache.file().c_str(), R_OK) == 0 &&
        !TargetFile(cache.file(), false).hasChangedSince(mark.file, false))
      finishDraftedVersion(cache.file(), cache.stamp);
  });
  if (cache.writes == 0) return;
  std::map<LogName, std::string> logs;
  for (const auto& [writer, log] : cache.survey.bestLogs()) {
    if (cache.holdings.folderOfLog.count(log.name) != 0)
      logs[log.name] = cache.holdings.folderOfLog.at(log.name);
  }
  const auto markWithFile = [&](Phase phase) {
    Mark mark = cache.survey.mark.next(phase);
    mark.file = onLeader(cache.comm, [&] { return settledFingerprintOf(cache.file()); });
    cache.setMark(mark);
  };
  markWithFile(Phase::WritingBack);
  const std::exception_ptr failure =
      errorOf([&] { replay(cache.comm, logs, cache.survey.mark.epoch, cache.file()); });
  together(cache.comm, [&] {
    if (!leads(cache.comm)) return;
    const TargetFile file(cache.file(), true);
    const std::string& launch = cache.survey.description.launch;
    if (hasBeenSharedBy(launch, file.file())) noteAsLeftBy(launch, file);
  });
  if (!failure) return;
  markWithFile(Phase::Open);
  std::rethrow_exception(failure);
}

bool StoredCache::end() {
  Impl& cache = *impl_;
  cache.setMark(cache.survey.mark.next(Phase::Ended));
  return onLeader(cache.comm, [&] {
    removeDraftsOfVersions(cache.file(), cache.stamp);
    // A node that is down may come back with its logs.
    if (!cache.isAllHere() && !cache.survey.wasOpening && !cache.file().empty())
      return putNote(cache.file(), {cache.stamp, Note::State::Ended});
    if (access(cache.file().c_str(), R_OK) == 0)
      removeNote(File(cache.file(), O_RDONLY | O_NONBLOCK), cache.stamp);
    return true;
  });
}

void StoredCache::remove() {
  const Impl& cache = *impl_;
  if (cache.survey.hasDamage()) {
    const std::string name = "damaged-" + cache.name;
    std::error_code ignored;  // Ranks may share a folder.
    for (const fs::path folder : cache.holdings.folders)
      fs::rename(folder, folder.parent_path() / name, ignored);
    warnOnce(leads(cache.comm), "part of a cache could not be read. It is kept as " + name +
                                    " in its directory, and is no longer used");
    return together(cache.comm);
  }
  together(cache.comm, [&] {
    for (const auto& [log, folder] : cache.holdings.folderOfLog) {
      for (const std::string& pool : poolsOf(folder, log)) fs::remove(pool);
    }
  });
  together(cache.comm, [&] {
    for (const std::string& folder : cache.holdings.folders) removeFolder(folder);
  });
}

}  // namespace ESR::Cache
