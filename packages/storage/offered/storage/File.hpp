#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>

namespace ESR {

inline void checkErrno(bool succeeded) {
  if (!succeeded) throw std::runtime_error(std::strerror(errno));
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

}  // namespace ESR
