#include "Command.hpp"

#include <filesystem>
#include <iostream>

#include "ESR_Errors.hpp"
#include "ExitStatus.hpp"
#include "comm/Collectives.hpp"
#include "comm/Evidence.hpp"
#include "filecache/StoredCache.hpp"
#include "filecache/Together.hpp"

namespace ESR {
namespace {

using Cache::StoredCache;
using Cache::Verdict;

bool isSound(Verdict verdict) {
  return verdict == Verdict::Whole || verdict == Verdict::Empty;
}

// Returns what became of it, or throws why it stays.
std::string settle(StoredCache& cache, Verdict verdict, const RecoverOptions& options) {
  if (verdict == Verdict::InUse || verdict == Verdict::InUseByThisLaunch)
    throw Cache::CacheError(MPI_ERR_IO, cache.summary());
  if (!isSound(verdict) && !options.force && !options.discard) {
    throw Cache::CacheError(
        MPI_ERR_IO,
        cache.summary() + ". Both are left as they are. " +
            (verdict == Verdict::Incomplete ? "Give the directories of all nodes. " : "") +
            "--force writes back what there is, and --discard gives it up");
  }
  if (!options.discard) cache.writeBack();
  // A write-back changes the file, so logs that turn up later are refused in any case.
  if (!cache.end() && options.discard && verdict != Verdict::Empty)
    return "discarded, and kept to void the logs of other nodes until it is recovered again";
  cache.remove();
  return verdict == Verdict::Empty ? "removed" : options.discard ? "discarded" : "written back";
}

// A node that has replaced another may lack a directory, but a misspelt one is on none.
void requireDirectories(MPI_Comm comm, const std::vector<std::string>& directories) {
  for (const std::string& directory : directories) {
    std::error_code error;
    const std::filesystem::directory_iterator files(directory, error);
    if (comm == MPI_COMM_NULL ? !error : onAnyRank(comm, !error)) continue;
    throw InvalidInput("cannot read the directory " + directory + ": " + error.message());
  }
}

int recover(MPI_Comm comm, const RecoverOptions& options, std::ostream& out,
            std::ostream& errors) try {
  requireDirectories(comm, options.directories);
  const std::string file =
      options.file.empty()
          ? ""
          : std::filesystem::weakly_canonical(std::filesystem::absolute(options.file));
  std::vector<StoredCache> caches = StoredCache::find(comm, options.directories, file);
  // One file may have several, and all are examined before it changes for any.
  std::vector<std::optional<Verdict>> verdicts(caches.size());
  int status = ExitStatus::success;
  const auto attempt = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (const Cache::CacheError& error) {
      errors << "esr: " << error.what() << '\n';
      status = ExitStatus::unrecoverable;
    }
  };
  for (std::size_t i = 0; i < caches.size(); ++i)
    attempt([&] { verdicts[i] = caches[i].examine(true); });
  for (std::size_t i = 0; i < caches.size(); ++i) {
    attempt([&] {
      if (verdicts[i] == Verdict::WithoutLogs) return caches[i].remove();
      if (!verdicts[i]) return;
      const std::string result = settle(caches[i], *verdicts[i], options);
      out << result << ": " << caches[i].summary() << '\n';
    });
  }
  if (caches.empty()) out << "There are no file caches.\n";
  return status;
} catch (const InvalidInput& error) {
  errors << "esr: " << error.what() << '\n';
  return ExitStatus::badInput;
}

}  // namespace

int runRecover(const RecoverOptions& options, std::ostream& out) {
  if (std::getenv("OMPI_COMM_WORLD_RANK") == nullptr)
    return recover(MPI_COMM_NULL, options, out, std::cerr);
  MPI_Init(nullptr, nullptr);
  Evidence::watchForFinalize();
  std::ostream nowhere(nullptr);
  const bool speaks = Cache::leads(MPI_COMM_WORLD);
  const int status =
      recover(MPI_COMM_WORLD, options, speaks ? out : nowhere, speaks ? std::cerr : nowhere);
  // mpirun kills the job when the first rank fails, so none may exit before the messages are out.
  out.flush();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return status;
}

CacheCounts listFileCaches(const std::vector<std::string>& directories, std::ostream& out) {
  CacheCounts counts;
  for (StoredCache& cache : StoredCache::find(MPI_COMM_NULL, directories)) {
    const Verdict verdict = cache.examine(false);
    if (verdict == Verdict::WithoutLogs) continue;
    out << cache.name() << ": " << cache.summary() << '\n';
    ++counts.found;
    counts.recoverable += isSound(verdict) ? 1 : 0;
  }
  return counts;
}

}  // namespace ESR
