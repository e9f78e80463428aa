#include "versions/Versions.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <map>

#include "comm/Collectives.hpp"
#include "comm/LifeSigns.hpp"
#include "comm/Warning.hpp"
#include "filecache/Together.hpp"
#include "logs/LogFormat.hpp"
#include "versions/FileCopy.hpp"

namespace ESR::Cache {
namespace {

namespace fs = std::filesystem;

constexpr const char* infix = ".esr-";
constexpr std::size_t digits = 6;
constexpr std::uint64_t smallestShare = std::uint64_t{4} << 20U;
constexpr std::uint64_t longCopy = std::uint64_t{64} << 20U;

std::map<std::uint64_t, fs::path> versionsOf(const fs::path& file) {
  const std::string prefix = file.filename().string() + infix;
  std::map<std::uint64_t, fs::path> versions;
  for (const fs::path& path : fs::directory_iterator(file.parent_path())) {
    const std::string name = path.filename();
    if (name.size() >= prefix.size() + digits && name.rfind(prefix, 0) == 0 &&
        name.find_first_not_of("0123456789", prefix.size()) == std::string::npos)
      versions[std::strtoull(&name[prefix.size()], nullptr, 10)] = path;
  }
  return versions;
}

// Returns false if another cache of the file has taken the name first.
bool giveNumber(const fs::path& file, const fs::path& draft, std::uint64_t number) {
  std::string name = std::to_string(number);
  name = file.string() + infix + name.insert(0, digits - std::min(digits, name.size()), '0');
  if (renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, name.c_str(), RENAME_NOREPLACE) == 0)
    return true;
  if (errno == EEXIST) return false;
  fs::rename(draft, name);  // NFS, for one, knows no such flag.
  return true;
}

// Its name is this, a random number, a dot and how many versions are kept.
std::string prefixOfDrafts(std::uint64_t stamp) {
  return ".esr-draft-" + inHex(stamp);
}

struct Draft {
  fs::path file;
  fs::path path;

  // It has an entry for each rank that is still copying, so only the last can remove it.
  fs::path copiers() const { return path.string() + ".copiers"; }

  void publish() const {
    const std::size_t kept = std::stoul(path.extension().string().substr(1));
    auto versions = versionsOf(file);
    LifeSigns::dieIfGivenUp();
    std::uint64_t number = versions.empty() ? 1 : versions.rbegin()->first + 1;
    for (; !giveNumber(file, path, number); ++number) versions = versionsOf(file);
    syncDirectory(file.parent_path());
    for (; !versions.empty() && versions.size() >= kept; versions.erase(versions.begin()))
      fs::remove(versions.begin()->second);
  }

  // A failure removes the draft, so that nobody publishes it.
  void attempt(const std::function<void()>& step) const try {
    step();
  } catch (const std::runtime_error& error) {
    std::error_code ignored;
    fs::remove(path, ignored);
    fs::remove_all(copiers(), ignored);
    throw asCacheError(error, file.string() + " was synced, but no version of it could be kept");
  }
};

std::vector<fs::path> draftsOf(const fs::path& file, std::uint64_t stamp) {
  std::vector<fs::path> drafts;
  std::error_code ignored;
  for (const fs::path& entry : fs::directory_iterator(file.parent_path(), ignored)) {
    if (entry.filename().string().rfind(prefixOfDrafts(stamp), 0) == 0) drafts.push_back(entry);
  }
  return drafts;
}

struct ToCopy {
  bool isDone = false;
  Fingerprint file = {};
  std::uint64_t sizeWithoutHoles = 0;
};

ToCopy create(const Draft& draft) {
  if (prepareCopy(draft.file, draft.path)) {
    draft.publish();
    return {true};
  }
  fs::create_directory(draft.copiers());
  syncDirectory(draft.file.parent_path());
  struct stat status{};
  checkErrno(stat(draft.file.c_str(), &status) == 0);
  return {false, TargetFile(draft.file, false).status(),
          static_cast<std::uint64_t>(status.st_blocks) * S_BLKSIZE};
}

}  // namespace

VersionWork beginVersion(MPI_Comm comm, const std::string& path, std::uint64_t stamp, int kept,
                         bool isShared) {
  const std::string name =
      prefixOfDrafts(stamp) + inHex(drawStamp(comm)) + "." + std::to_string(kept);
  const Draft draft{path, fs::path(path).parent_path() / name};
  ToCopy toCopy;
  together(comm, [&] {
    if (leads(comm)) draft.attempt([&] { toCopy = create(draft); });
  });
  toCopy = broadcast(comm, 0, toCopy);
  const std::uint64_t size = (toCopy.file.size / smallestShare / sizeOf(comm) + 1) * smallestShare;
  const Extent share{size * rankIn(comm), size};
  const bool copies = !toCopy.isDone && share.offset <= toCopy.file.size;
  const fs::path entry = draft.copiers() / std::to_string(rankIn(comm));
  together(comm, [&] {
    if (copies) draft.attempt([&] { fs::create_directory(entry); });
  });
  VersionWork work{toCopy.sizeWithoutHoles > longCopy};
  if (!copies) return work;
  work.finish = [=] {
    draft.attempt([&] {
      copyPart(draft.file, draft.path, share);
      fs::remove(entry);
      if (rmdir(draft.copiers().c_str()) != 0) return;
      if (!isShared && TargetFile(draft.file, false).hasChangedSince(toCopy.file, false))
        throw std::runtime_error("someone else has changed it");
      draft.publish();
    });
  };
  return work;
}

void finishDraftedVersion(const std::string& path, std::uint64_t stamp) try {
  for (const fs::path& entry : draftsOf(path, stamp)) {
    if (entry.extension() == ".copiers") continue;
    const Draft draft{path, entry};
    draft.attempt([&] {
      fs::remove(entry);  // A rank that stands still may yet have it open.
      if (!prepareCopy(path, entry)) copyPart(path, entry, {0, fs::file_size(path)});
      draft.publish();
    });
  }
} catch (const CacheError& error) {
  warnOnce(true, error.what());
}

void removeDraftsOfVersions(const std::string& path, std::uint64_t stamp) {
  std::error_code ignored;
  for (const fs::path& entry : draftsOf(path, stamp)) fs::remove_all(entry, ignored);
}

}  // namespace ESR::Cache
