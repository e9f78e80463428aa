#include "Opening.hpp"

#include <filesystem>
#include <regex>
#include <utility>

#include "Hints.hpp"
#include "OpenFiles.hpp"
#include "comm/Collectives.hpp"
#include "comm/Ulfm.hpp"
#include "comm/Warning.hpp"
#include "filecache/FileNotes.hpp"
#include "filecache/StoredCache.hpp"

namespace ESR::Cache {
namespace {

namespace fs = std::filesystem;

// ROMIO takes a prefix for the kind of file system, and Open MPI's own MPI-IO for part of the name.
std::string pathOf(const std::string& name) {
  static const std::regex prefix("^(ufs|nfs|xfs|lustre|gpfs|panfs|pvfs2|ime):", std::regex::icase);
  std::error_code ignored;
  const fs::path path = fs::exists(name, ignored) ? name : std::regex_replace(name, prefix, "");
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

CacheError refusalOf(const StoredCache& cache, Verdict verdict, const std::string& directory) {
  if (verdict == Verdict::InUse) return CacheError(MPI_ERR_FILE_IN_USE, cache.summary());
  return CacheError(MPI_ERR_IO, cache.summary() +
                                    ". Nothing was changed. See esr recover --help, " +
                                    "for the cache in " + directory);
}

// All are examined before the file changes for any.
void recoverEarlierCaches(MPI_Comm comm, const std::string& path, const std::string& directory) {
  std::vector<StoredCache> caches = StoredCache::find(comm, {directory}, path);
  std::vector<StoredCache*> left;
  for (StoredCache& cache : caches) {
    const Verdict verdict = cache.examine(true);
    if (verdict == Verdict::InUseByThisLaunch || verdict == Verdict::WithoutLogs) continue;
    if (verdict != Verdict::Empty && verdict != Verdict::Whole)
      together(comm, [&] { throw refusalOf(cache, verdict, directory); });
    left.push_back(&cache);
  }
  for (StoredCache* cache : left) {
    cache->writeBack();
    if (cache->end()) cache->remove();
  }
}

void overtakeCachesElsewhere(const std::string& path, bool writes) {
  for (Note& note : notesOn(path)) {
    if (note.state == Note::State::Ended || note.launch == thisLaunch()) continue;
    if (writes && std::exchange(note.state, Note::State::Overtaken) == Note::State::Open)
      putNote(path, note);
    warnOnce(true, "another job has or had a cache of " + path + " in " + note.directory + " on " +
                       note.host +
                       ", which this one does not use. The file may lack its last writes");
  }
}

// Another handle's cache serves this one too if all ranks have it. Else it must make way.
std::shared_ptr<FileCache> cacheToShare(MPI_Comm comm, const std::string& path, int mode) {
  std::shared_ptr<FileCache> cache;
  together(comm, [&] { cache = OpenFiles::cacheOf(path); });
  const bool serves = cache && (cache->isWritable() || (mode & MPI_MODE_RDONLY) != 0) &&
                      (mode & MPI_MODE_SEQUENTIAL) == 0;
  const std::uint64_t stamp = serves ? cache->stamp() : 0;
  const bool isShared = onAllRanks(comm, broadcast(comm, 0, stamp) == stamp && serves);
  // MPI's own handle finds the end of the file by itself.
  const bool needsFile = !isShared || (mode & MPI_MODE_APPEND) != 0;
  together(comm, [&] {
    if (cache && needsFile)
      cache->withWholeFile(MPI_COMM_NULL, isShared ? Use::Reading : Use::Ending);
  });
  return isShared ? cache : nullptr;
}

// The nodes answer each other from a thread.
bool canBeCached(MPI_Comm comm, const std::string& path, int mode) {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  const bool spansNodes = onAnyRank(comm, broadcast(comm, 0, thisNode()) != thisNode());
  if (spansNodes && onAnyRank(comm, level < MPI_THREAD_MULTIPLE)) {
    warnOnce(leads(comm),
             "files of several nodes are not cached, as MPI was not initialised with "
             "MPI_THREAD_MULTIPLE");
    return false;
  }
  std::error_code ignored;
  return onAllRanks(comm, (mode & MPI_MODE_SEQUENTIAL) == 0 && fs::is_regular_file(path, ignored));
}

void openWithCache(const SharedComm& comm, const char* name, int mode, MPI_Info info,
                   const std::function<MPI_File()>& openPlain) {
  const Settings settings = agreeOnSettings(*comm, info);
  const bool wanted = !settings.directory.empty();
  std::string path = broadcast(*comm, 0, leads(*comm) ? pathOf(name) : "");
  std::shared_ptr<FileCache> cache = cacheToShare(*comm, path, mode);
  const bool makesCache = !cache && wanted;
  if (makesCache) recoverEarlierCaches(*comm, path, settings.directory);
  MPI_File file = openPlain();
  // A link that led nowhere now leads to the new file.
  path = broadcast(*comm, 0, leads(*comm) ? pathOf(name) : "");
  const bool writes = (mode & MPI_MODE_RDONLY) == 0;
  if (leads(*comm)) overtakeCachesElsewhere(path, writes);
  if (makesCache && canBeCached(*comm, path, mode)) {
    cache = std::make_shared<FileCache>(comm, path, settings, writes,
                                        onAnyRank(*comm, OpenFiles::hasUncachedWriter(path)));
  }
  OpenFiles::add(
      file, path, writes,
      cache ? std::make_shared<Handle>(file, comm, cache, settings, makesCache) : nullptr);
}

SharedComm duplicate(MPI_Comm parent) {
  MPI_Comm comm = MPI_COMM_NULL;
  checkPassedOn(MPI_Comm_dup(parent, &comm));
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  return ownComm(comm);
}

// The logs on other nodes go when the file is next opened there, on the word of these.
void discardCaches(const std::string& path, const std::vector<std::string>& directories) {
  for (StoredCache& cache : StoredCache::find(MPI_COMM_NULL, directories, path)) {
    const Verdict verdict = cache.examine(true);
    if (verdict == Verdict::InUse || verdict == Verdict::InUseByThisLaunch ||
        verdict == Verdict::WithoutLogs)
      continue;
    if (cache.end()) cache.remove();
  }
}

}  // namespace

int openFile(MPI_Comm parent, const char* name, int mode, MPI_Info info, MPI_File* file) {
  int isInter = 0;
  if (parent == MPI_COMM_NULL || name == nullptr || file == nullptr ||
      MPI_Comm_test_inter(parent, &isInter) != MPI_SUCCESS || isInter != 0)
    return PMPI_File_open(parent, name, mode, info, file);
  *file = MPI_FILE_NULL;
  SharedComm comm;
  try {
    comm = duplicate(parent);
    openWithCache(comm, name, mode, info, [&] {
      checkPassedOn(PMPI_File_open(parent, name, mode, info, file));
      return *file;
    });
    return MPI_SUCCESS;
  } catch (const ProcessFailure&) {
    if (comm) Ulfm::revoke(*comm);
    *file = MPI_FILE_NULL;
    return reportError(MPI_FILE_NULL);
  } catch (const std::exception&) {
    if (*file != MPI_FILE_NULL) PMPI_File_close(file);
    return reportError(MPI_FILE_NULL);
  }
}

int closeFile(MPI_File* file) {
  if (file == nullptr) return PMPI_File_close(file);
  const std::shared_ptr<Handle> handle = OpenFiles::find(*file);
  const int code =
      OpenFiles::dispatch(*file, [] { return MPI_SUCCESS; }, [](Handle& open) { open.close(); });
  OpenFiles::remove(*file);
  // MPI's own close may wait for ever for a rank that has died.
  if (code != MPI_SUCCESS && Ulfm::isBroken(handle->comm())) {
    *file = MPI_FILE_NULL;
    return code;
  }
  const int plainCode = PMPI_File_close(file);
  return code != MPI_SUCCESS ? code : plainCode;
}

int deleteFile(const char* name, MPI_Info info) try {
  if (name == nullptr) return PMPI_File_delete(name, info);
  const std::string path = pathOf(name);
  std::vector<std::string> directories{directoryIn(info)};
  for (const Note& note : notesOn(path)) directories.push_back(note.directory);
  if (const std::shared_ptr<FileCache> cache = OpenFiles::cacheOf(path))
    cache->withWholeFile(MPI_COMM_NULL, Use::Ending);
  const int code = PMPI_File_delete(name, info);
  // The name may have been that of a link, or the file system may be out of reach.
  if (!fs::exists(path) && fs::exists(fs::path(path).parent_path()))
    discardCaches(path, directories);
  return code;
} catch (const std::exception&) {
  return reportError(MPI_FILE_NULL);
}

}  // namespace ESR::Cache
