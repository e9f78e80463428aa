#include "Versions.hpp"

#include <filesystem>
#include <map>

#include "TargetFile.hpp"
#include "comm/Collectives.hpp"
#include "filecache/CacheError.hpp"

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

// Holes stay holes, and a file system that can share blocks does.
void copyPart(const File& from, const File& to, off_t start, off_t end) {
  while (start < end) {
    start = lseek(*from, start, SEEK_DATA);
    if (start < 0) return checkErrno(errno == ENXIO);
    const off_t hole = std::min(end, lseek(*from, start, SEEK_HOLE));
    checkErrno(hole >= 0);
    for (off_t place = start; start < hole;) {
      const ssize_t count = copy_file_range(*from, &start, *to, &place, hole - start, 0);
      if (count == 0) throw std::runtime_error("it has shrunk");
      checkErrno(count > 0 || errno == EINTR);
    }
  }
}

void copyShare(MPI_Comm comm, const fs::path& file, const fs::path& draft) {
  constexpr off_t step = off_t{1} << 22U;
  const TargetFile source(file, false);
  const auto size = static_cast<off_t>(source.status().size);
  const off_t share = (size / step / sizeOf(comm) + 1) * step;
  const off_t start = share * rankIn(comm);
  if (start > size) return;
  const File target(draft, O_WRONLY);
  copyPart(source.file(), target, start, std::min(size, start + share));
  checkErrno(fsync(*target) == 0);
}

void publishVersion(const fs::path& file, const fs::path& draft, std::size_t kept) {
  auto versions = versionsOf(file);
  std::string number = std::to_string(versions.empty() ? 1 : versions.rbegin()->first + 1);
  number.insert(0, digits - std::min(digits, number.size()), '0');
  fs::permissions(draft, fs::status(file).permissions());
  fs::rename(draft, file.string() + infix + number);
  syncDirectory(file.parent_path());
  for (; versions.size() >= kept; versions.erase(versions.begin()))
    fs::remove(versions.begin()->second);
}

}  // namespace

void keepVersion(MPI_Comm comm, const std::string& path, int kept) {
  const fs::path file = path;
  const fs::path draft = file.parent_path() / ("." + file.filename().string() + infix + "draft");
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
  step(leads(comm), [&] {
    fs::remove(draft);
    const File created(draft, O_WRONLY | O_CREAT | O_EXCL);
    checkErrno(ftruncate(*created, static_cast<off_t>(TargetFile(file, false).status().size)) == 0);
  });
  step(true, [&] { copyShare(comm, file, draft); });
  step(leads(comm), [&] { publishVersion(file, draft, kept); });
}

}  // namespace ESR::Cache
