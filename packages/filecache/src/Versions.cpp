#include "Versions.hpp"

#include <linux/fs.h>
#include <sys/ioctl.h>

#include <filesystem>
#include <map>

#include "comm/Collectives.hpp"
#include "filecache/Together.hpp"
#include "logs/LogFormat.hpp"

namespace ESR::Cache {
namespace {

namespace fs = std::filesystem;

constexpr const char* infix = ".esr-";
constexpr std::size_t digits = 6;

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

// Past the page cache, from where the bytes lie in it: that takes a third of the time of a copy,
// which nobody may ever read. The start is that of a page.
void copyPart(const File& from, const File& to, off_t start, off_t end) {
  const auto size = static_cast<std::size_t>(end - start);
  void* memory = mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, *from, start);
  checkErrno(memory != MAP_FAILED);
  const std::shared_ptr<void> mapping(memory, [size](void* first) { munmap(first, size); });
  // What the file system will not take so, such as the end of the file, goes the usual way.
  fcntl(*to, F_SETFL, O_DIRECT);
  const std::size_t done =
      std::max<ssize_t>(0, pwrite(*to, memory, size - size % getpagesize(), start));
  fcntl(*to, F_SETFL, 0);
  writeAt(to, start + done, {static_cast<std::byte*>(memory) + done, size - done});
}

// Holes stay holes.
void copyShare(MPI_Comm comm, const fs::path& file, const fs::path& draft) {
  constexpr off_t smallest = off_t{1} << 22U;
  constexpr off_t largestPart = off_t{1} << 26U;
  const TargetFile source(file, false);
  const auto size = static_cast<off_t>(source.status().size);
  const off_t share = (size / smallest / sizeOf(comm) + 1) * smallest;
  const off_t end = std::min(size, share * (rankIn(comm) + 1));
  off_t start = share * rankIn(comm);
  if (start > size) return;
  const File target(draft, O_WRONLY);
  while (start < end) {
    const off_t data = lseek(*source.file(), start, SEEK_DATA);
    checkErrno(data >= 0 || errno == ENXIO);
    if (data < 0 || data >= end) break;
    start = std::min({end, lseek(*source.file(), data, SEEK_HOLE), data + largestPart});
    checkErrno(start >= 0);
    copyPart(source.file(), target, data - data % getpagesize(), start);
  }
  checkErrno(fsync(*target) == 0);
}

// Returns whether it has the contents already, as a file system that shares blocks can give it.
bool createDraft(const fs::path& file, const fs::path& draft) {
  const TargetFile source(file, false);
  requireWithinSizeLimit(source.status().size);
  const File target(draft, O_WRONLY | O_CREAT | O_EXCL);
  const bool isClone = ioctl(*target, FICLONE, *source.file()) == 0;
  checkErrno((isClone ? fsync(*target)
                      : ftruncate(*target, static_cast<off_t>(source.status().size))) == 0);
  return isClone;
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

std::string prefixOfDrafts(std::uint64_t stamp) {
  return ".esr-draft-" + inHex(stamp);
}

void publishVersion(const fs::path& file, const fs::path& draft, std::size_t kept) {
  auto versions = versionsOf(file);
  fs::permissions(draft, fs::status(file).permissions());
  std::uint64_t number = versions.empty() ? 1 : versions.rbegin()->first + 1;
  for (; !giveNumber(file, draft, number); ++number) versions = versionsOf(file);
  syncDirectory(file.parent_path());
  for (; versions.size() >= kept; versions.erase(versions.begin()))
    fs::remove(versions.begin()->second);
}

}  // namespace

void keepVersion(MPI_Comm comm, const std::string& path, std::uint64_t stamp, int kept) {
  const fs::path file = path;
  const fs::path draft = file.parent_path() / (prefixOfDrafts(stamp) + inHex(drawStamp(comm)));
  const auto step = [&](bool isMine, const std::function<void()>& work) {
    together(comm, [&] {
      try {
        if (isMine) work();
      } catch (const std::runtime_error& error) {
        unlink(draft.c_str());
        throw asCacheError(error, path + " is synced, but no version of it could be kept");
      }
    });
  };
  bool isWhole = false;
  step(leads(comm), [&] { isWhole = createDraft(file, draft); });
  step(!onAnyRank(comm, isWhole), [&] { copyShare(comm, file, draft); });
  step(leads(comm), [&] { publishVersion(file, draft, kept); });
}

void removeDraftsOfVersions(const std::string& path, std::uint64_t stamp) {
  std::error_code ignored;
  for (const fs::path& entry : fs::directory_iterator(fs::path(path).parent_path(), ignored)) {
    if (entry.filename().string().rfind(prefixOfDrafts(stamp), 0) == 0) fs::remove(entry, ignored);
  }
}

}  // namespace ESR::Cache
