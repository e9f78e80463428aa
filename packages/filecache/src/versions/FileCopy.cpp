#include "versions/FileCopy.hpp"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <memory>

#include "TargetFile.hpp"
#include "comm/LifeSigns.hpp"

namespace ESR::Cache {
namespace {

// Past the page cache, from where the bytes lie in it: that takes a third of the time of a copy,
// which nobody may ever read. The start is that of a page.
void copyDirectly(const File& from, const File& to, off_t start, off_t end) {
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

}  // namespace

bool prepareCopy(const std::string& file, const std::string& copy) {
  const TargetFile source(file, false);
  const std::uint64_t size = source.status().size;
  requireWithinSizeLimit(size);
  const File target(copy, O_WRONLY | O_CREAT | O_EXCL);
  struct stat status{};
  checkErrno(fstat(*source.file(), &status) == 0);
  fchmod(*target, (status.st_mode & ACCESSPERMS) | S_IWUSR);
  const bool isClone = ioctl(*target, FICLONE, *source.file()) == 0;
  checkErrno((isClone ? fsync(*target) : ftruncate(*target, static_cast<off_t>(size))) == 0);
  return isClone;
}

void copyPart(const std::string& file, const std::string& copy, Extent part) {
  constexpr off_t largestStep = off_t{1} << 26U;
  const File source(file, O_RDONLY);
  const File target(copy, O_WRONLY);
  const auto end = static_cast<off_t>(part.end());
  for (auto start = static_cast<off_t>(part.offset); start < end;) {
    const off_t data = lseek(*source, start, SEEK_DATA);
    checkErrno(data >= 0 || errno == ENXIO);
    if (data < 0 || data >= end) break;
    start = std::min({end, lseek(*source, data, SEEK_HOLE), data + largestStep});
    checkErrno(start >= 0);
    LifeSigns::dieIfGivenUp();
    copyDirectly(source, target, data - data % getpagesize(), start);
  }
  checkErrno(fsync(*target) == 0);
}

}  // namespace ESR::Cache
