#include "TargetFile.hpp"

#include <sys/stat.h>

#include "comm/LifeSigns.hpp"
#include "filecache/CacheError.hpp"
#include "storage/PoolFormat.hpp"

namespace ESR::Cache {
namespace {

constexpr std::uint64_t longestWithDigest = std::uint64_t{16} << 20U;

File openTarget(const std::string& path, bool writable) try {
  // A file that may only be written has no pages to read, and no digest.
  const bool readable = access(path.c_str(), R_OK) == 0;
  return {path, !writable ? O_RDONLY : readable ? O_RDWR : O_WRONLY};
} catch (const SystemError& error) {
  throw asCacheError(error, "cannot open " + path);
}

std::uint64_t nanoseconds(const statx_timestamp& time) {
  return static_cast<std::uint64_t>(time.tv_sec) * 1000000000U + time.tv_nsec;
}

}  // namespace

TargetFile::TargetFile(std::string path, bool writable)
    : path_(std::move(path)), file_(openTarget(path_, writable)) {}

void TargetFile::check(bool succeeded, const char* verb) const {
  if (succeeded) return;
  const SystemError cause(errno);
  throw asCacheError(cause, std::string("cannot ") + verb + " " + path_);
}

void TargetFile::read(Extent extent, std::byte* to) const {
  std::size_t done = 0;
  for (ssize_t count = 1; done < extent.size && count != 0;) {
    count = pread(*file_, to + done, extent.size - done, static_cast<off_t>(extent.offset + done));
    check(count >= 0 || errno == EINTR, "read");
    if (count > 0) done += count;
  }
  std::fill(to + done, to + extent.size, std::byte{});
}

void TargetFile::write(Extent extent, const std::byte* from) const try {
  LifeSigns::dieIfGivenUp();
  requireWithinSizeLimit(extent.end());
  writeAt(file_, extent.offset, {from, extent.size});
} catch (const SystemError& error) {
  throw asCacheError(error, "cannot write " + path_);
}

// Linux refuses a seek beyond the largest file of the file system.
void TargetFile::requireReachable(std::uint64_t end) const {
  if (end <= fileSizeLimit() && lseek(*file_, static_cast<off_t>(end), SEEK_SET) >= 0) return;
  throw asCacheError(SystemError(EFBIG), "cannot write " + path_);
}

void TargetFile::beginSync(Extent extent) const {
  sync_file_range(*file_, static_cast<off_t>(extent.offset), static_cast<off_t>(extent.size),
                  SYNC_FILE_RANGE_WRITE);
}

// Not fdatasync(), since a fingerprint has the file's times.
void TargetFile::sync() const {
  check(fsync(*file_) == 0, "write");
}

Fingerprint TargetFile::status() const {
  struct statx status{};
  // A client of a shared file system would else answer from what it last heard.
  check(statx(*file_, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS | STATX_BTIME,
              &status) == 0,
        "examine");
  // A new file often gets the inode of the one that it replaces.
  const std::uint64_t birth =
      (status.stx_mask & STATX_BTIME) != 0 ? nanoseconds(status.stx_btime) : 0;
  return {status.stx_size, status.stx_ino + birth, nanoseconds(status.stx_mtime),
          nanoseconds(status.stx_ctime)};
}

std::uint64_t TargetFile::digestOf(std::uint64_t size) const {
  if (size > longestWithDigest || (fcntl(*file_, F_GETFL) & O_ACCMODE) == O_WRONLY) return 0;
  Bytes buffer(std::size_t{1} << 17U);
  PoolFormat::Checksum checksum;
  cutAt(buffer.size(), {0, size}, [&](Extent part) {
    read(part, buffer.data());
    checksum.add({buffer.data(), part.size});
  });
  return checksum.value();
}

Fingerprint TargetFile::fingerprint() const {
  Fingerprint now = status();
  now.digest = digestOf(now.size);
  return now;
}

bool TargetFile::hasChangedSince(const Fingerprint& before, bool strictly) const {
  const Fingerprint now = status();
  if (now.size != before.size) return true;
  const bool seemsUnwritten = now.identity == before.identity && now.modified == before.modified;
  const bool seemsUntouched = seemsUnwritten && now.statusChanged == before.statusChanged;
  if (before.digest == 0) return strictly ? !seemsUntouched : !seemsUnwritten;
  return (strictly || !seemsUntouched) && digestOf(now.size) != before.digest;
}

bool TargetFile::isReplaced() const {
  struct stat status{};
  return fstat(*file_, &status) == 0 && status.st_nlink == 0 && access(path_.c_str(), F_OK) == 0;
}

}  // namespace ESR::Cache
