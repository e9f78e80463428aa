#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>

#include "ESR_Bytes.hpp"

namespace ESR {

// Its text names the cause alone, unless a caller has said more.
class SystemError : public std::runtime_error {
 public:
  explicit SystemError(int number) : SystemError(number, std::strerror(number)) {}
  SystemError(int number, const std::string& text) : std::runtime_error(text), number(number) {}

  int number;  // errno, or 0
};

inline void checkErrno(bool succeeded) {
  if (!succeeded) throw SystemError(errno);
}

// Owns a file descriptor.
class File {
 public:
  File(const std::string& path, int flags)
      : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0600)) {
    checkErrno(descriptor_ >= 0);
  }
  ~File() { close(descriptor_); }
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  int operator*() const { return descriptor_; }

 private:
  int descriptor_;
};

// Going beyond it would end the process with SIGXFSZ.
inline std::uint64_t fileSizeLimit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  return std::min<std::uint64_t>(limit.rlim_cur, INT64_MAX);
}

inline void requireWithinSizeLimit(std::uint64_t end) {
  if (end > fileSizeLimit()) throw SystemError(EFBIG);
}

inline void reserveRoom(const File& file, std::size_t offset, std::size_t size) {
  requireWithinSizeLimit(offset + size);
  do {
    errno = posix_fallocate(*file, static_cast<off_t>(offset), static_cast<off_t>(size));
  } while (errno == EINTR);
  checkErrno(errno == 0);
}

inline void lockAndReserve(const File& file, std::size_t size) {
  // Some shared file systems have no locks, and must do without.
  flock(*file, LOCK_EX | LOCK_NB);
  reserveRoom(file, 0, size);
}

inline void writeAt(const File& file, std::size_t offset, ByteSpan bytes) {
  for (std::size_t done = 0; done < bytes.size;) {
    const ssize_t count =
        pwrite(*file, bytes.data + done, bytes.size - done, static_cast<off_t>(offset + done));
    checkErrno(count >= 0 || errno == EINTR);
    if (count > 0) done += count;
  }
}

// Of a mapping that will all be written: one call is cheaper than a fault for each page.
inline void mapAllPages([[maybe_unused]] std::byte* first, [[maybe_unused]] std::size_t size) {
#ifdef MADV_POPULATE_WRITE
  const std::size_t intoPage = reinterpret_cast<std::uintptr_t>(first) % sysconf(_SC_PAGESIZE);
  madvise(first - intoPage, size + intoPage, MADV_POPULATE_WRITE);
#endif
}

// Makes the names in it last, if the file system and its permissions allow that.
inline void syncDirectory(const std::string& path) {
  const int directory = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (directory < 0) return;
  fsync(directory);
  close(directory);
}

}  // namespace ESR
