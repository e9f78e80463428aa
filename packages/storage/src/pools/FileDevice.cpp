#include <sys/file.h>

#include "storage/Device.hpp"
#include "storage/File.hpp"

namespace ESR {
namespace {

class FileDevice final : public Device {
 public:
  FileDevice(const std::string& path, std::size_t size) : file_(path, O_RDWR | O_CREAT | O_EXCL) {
    // Some shared file systems have no locks, and must do without.
    flock(*file_, LOCK_EX | LOCK_NB);
    errno = posix_fallocate(*file_, 0, static_cast<off_t>(size));
    checkErrno(errno == 0);
  }

  void write(std::size_t offset, ByteSpan bytes) override {
    for (std::size_t done = 0; done < bytes.size;) {
      const ssize_t count =
          pwrite(*file_, bytes.data + done, bytes.size - done, static_cast<off_t>(offset + done));
      checkErrno(count >= 0 || errno == EINTR);
      if (count > 0) done += count;
    }
  }

  void persist(std::size_t /*offset*/, std::size_t /*size*/) override {
    checkErrno(fdatasync(*file_) == 0);
  }

 private:
  File file_;
};

}  // namespace

std::unique_ptr<Device> createFileDevice(const std::string& path, std::size_t size) {
  return std::make_unique<FileDevice>(path, size);
}

}  // namespace ESR
