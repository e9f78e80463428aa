#include "storage/Device.hpp"
#include "storage/File.hpp"

namespace ESR {
namespace {

class FileDevice final : public Device {
 public:
  FileDevice(const std::string& path, std::size_t size) : file_(path, O_RDWR | O_CREAT | O_EXCL) {
    lockAndReserve(file_, size);
  }

  void write(std::size_t offset, ByteSpan bytes) override { writeAt(file_, offset, bytes); }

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
