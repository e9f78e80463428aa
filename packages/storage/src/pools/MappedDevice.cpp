#include "MappedDevice.hpp"

#ifdef ESR_HAVE_PMDK
#include <libpmem.h>
#endif
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdint>
#include <cstdlib>

namespace ESR {
namespace {

class SyncedDevice : public Device {
 public:
  explicit SyncedDevice(Mapping mapping) : mapping_(std::move(mapping)) {}

  void write(std::size_t offset, ByteSpan bytes) override {
    if (bytes.size > 0) std::memcpy(memory() + offset, bytes.data, bytes.size);
  }

  void persist(std::size_t offset, std::size_t size) override {
    std::byte* start = memory() + offset;
    const std::size_t intoPage = reinterpret_cast<std::uintptr_t>(start) % sysconf(_SC_PAGESIZE);
    checkErrno(msync(start - intoPage, size + intoPage, MS_SYNC) == 0);
  }

  std::byte* memory() final { return mapping_.memory.get(); }

 private:
  Mapping mapping_;
};

#ifdef ESR_HAVE_PMDK

class FlushedDevice final : public SyncedDevice {
 public:
  explicit FlushedDevice(const Mapping& mapping) : SyncedDevice(mapping) {
    mapAllPages(memory(), mapping.size);
  }

  void write(std::size_t offset, ByteSpan bytes) override {
    if (bytes.size == 0) return;
    // This stores past the caches, which takes half the time of a copy and a flush.
    pmem_memcpy_persist(memory() + offset, bytes.data, bytes.size);
    if (offset != persistedEnd_) persistedStart_ = offset;
    persistedEnd_ = offset + bytes.size;
  }

  void persist(std::size_t offset, std::size_t size) override {
    if (offset < persistedStart_ || offset + size > persistedEnd_)
      pmem_persist(memory() + offset, size);
    persistedStart_ = persistedEnd_ = 0;
  }

  bool isFast() const override { return true; }

 private:
  // The last run of adjacent writes since a persist(), which needs no flush.
  std::size_t persistedStart_ = 0;
  std::size_t persistedEnd_ = 0;
};

bool flushesAreEnough(const Mapping& mapping) {
  // PMDK's own switch, for a machine whose caches must not be trusted.
  const char* forced = std::getenv("PMEM_IS_PMEM_FORCE");
  const bool forbidden = forced != nullptr && std::strcmp(forced, "0") == 0;
  // pmem_is_pmem() knows no mapping but libpmem's own. It counts where a user forces it.
  return (mapping.isSynchronous && !forbidden) ||
         pmem_is_pmem(mapping.memory.get(), mapping.size) != 0;
}

#endif

}  // namespace

// A lock of flock() lasts as long as a mapping of its file, so no descriptor stays open.
Mapping mapFile(const File& file, std::size_t size) {
  constexpr int access = PROT_READ | PROT_WRITE;
  void* memory = MAP_FAILED;
#ifdef MAP_SYNC
  memory = mmap(nullptr, size, access, MAP_SHARED_VALIDATE | MAP_SYNC, *file, 0);
#endif
  const bool synchronous = memory != MAP_FAILED;
  if (!synchronous) memory = mmap(nullptr, size, access, MAP_SHARED, *file, 0);
  if (memory == MAP_FAILED)
    throw MappingRefused(std::string("it cannot be mapped (") + std::strerror(errno) + ")");
  const auto unmap = [size](std::byte* start) { munmap(start, size); };
  return {{static_cast<std::byte*>(memory), unmap}, size, synchronous};
}

std::unique_ptr<Device> makeMappedDevice(Mapping mapping) {
#ifdef ESR_HAVE_PMDK
  if (flushesAreEnough(mapping)) return std::make_unique<FlushedDevice>(mapping);
#endif
  return std::make_unique<SyncedDevice>(std::move(mapping));
}

std::unique_ptr<Device> createMappedDevice(const std::string& path, std::size_t size) {
  const File file(path, O_RDWR | O_CREAT | O_EXCL);
  lockAndReserve(file, size);
  return makeMappedDevice(mapFile(file, size));
}

std::unique_ptr<Device> openMappedDevice(const std::string& path) {
  const File file(path, O_RDWR);
  if (flock(*file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return nullptr;
  struct stat status{};
  checkErrno(fstat(*file, &status) == 0);
  return makeMappedDevice(mapFile(file, status.st_size));
}

}  // namespace ESR
