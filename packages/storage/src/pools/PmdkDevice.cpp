// A mapped pool: a libpmemobj pool with one object, or else a plain file. It takes no transactions:
// the format orders its own writes.
#include <stdexcept>

#include "storage/Device.hpp"

#ifdef ESR_HAVE_PMDK

#include <libpmem.h>
#include <libpmemobj.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "storage/File.hpp"
#include "storage/PoolName.hpp"

namespace ESR {
namespace {

// Only on a DAX file system does this succeed, and then the file's blocks are the memory itself.
void* mapSynchronously([[maybe_unused]] const File& file, [[maybe_unused]] std::size_t size) {
#ifdef MAP_SYNC
  return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED_VALIDATE | MAP_SYNC, *file, 0);
#else
  return MAP_FAILED;
#endif
}

// PMDK's own switch, for a machine whose caches must not be trusted.
bool flushesAreForbidden() {
  const char* forced = std::getenv("PMEM_IS_PMEM_FORCE");
  return forced != nullptr && std::strcmp(forced, "0") == 0;
}

const char* copyOnWriteFileSystemOf(const File& file) {
  struct statfs system{};
  if (fstatfs(*file, &system) != 0) return nullptr;
  switch (static_cast<std::uint32_t>(system.f_type)) {
    case 0x2fc12fc1:
      return "ZFS";
    case 0x9123683e:
      return "Btrfs";
    case 0xca451a4e:
      return "bcachefs";
    case 0x3434:
      return "NILFS";
    default:
      return nullptr;
  }
}

// Rank 0's pool speaks for all, so that a job warns once.
void warnIfRoomIsNotReserved(const std::filesystem::path& draft, const File& file) {
  static std::atomic<bool> warned{false};
  const char* system = copyOnWriteFileSystemOf(file);
  const int owner = PoolName::parse(draft.stem().string()).value_or(PoolName()).owner;
  if (system == nullptr || owner != 0 || warned.exchange(true)) return;
  std::fprintf(stderr,
               "ESR: warning: %s is on %s, which cannot reserve room for a pool. If it fills up, "
               "ranks die of SIGBUS. With Medium = File a full disk is only a warning\n",
               draft.parent_path().c_str(), system);
}

// Asks an empty file in the pool's place.
bool isOnPersistentMemory(const std::string& path) {
  const File file(path, O_RDWR | O_CREAT | O_EXCL);
  warnIfRoomIsNotReserved(path, file);
  void* page = mapSynchronously(file, 1);
  if (page != MAP_FAILED) munmap(page, 1);
  unlink(path.c_str());
  return page != MAP_FAILED;
}

class PmdkDevice final : public Device {
 public:
  PmdkDevice(const std::string& path, std::size_t size) {
    if (size > PMEMOBJ_MAX_ALLOC_SIZE - (std::size_t{64} << 20U)) {
      throw std::runtime_error(
          "a PMDK pool holds less than 16 GiB; use more ranks or Medium = File");
    }
    // libpmemobj tells nobody how it has mapped a pool, and flushes alone are only safe with
    // MAP_SYNC.
    bool synchronous = false;
    if (isOnPersistentMemory(path) || !createObject(path, size))
      synchronous = mapPlainFile(path, size);
    // pmem_is_pmem() knows no mapping but libpmem's own. It counts where a user forces it.
    fast_ = (synchronous && !flushesAreForbidden()) || pmem_is_pmem(memory_, size) != 0;
    if (fast_) mapAllPages(size);
  }

  void write(std::size_t offset, ByteSpan bytes) override {
    if (bytes.size == 0) return;
    if (!fast_) {
      std::memcpy(memory_ + offset, bytes.data, bytes.size);
      return;
    }
    // This stores past the caches, which takes half the time of a copy and a flush.
    pmem_memcpy_persist(memory_ + offset, bytes.data, bytes.size);
    if (offset != persistedEnd_) persistedStart_ = offset;
    persistedEnd_ = offset + bytes.size;
  }

  void persist(std::size_t offset, std::size_t size) override {
    if (fast_) {
      if (offset < persistedStart_ || offset + size > persistedEnd_)
        pmem_persist(memory_ + offset, size);
      persistedStart_ = persistedEnd_ = 0;
    } else if (pmem_msync(memory_ + offset, size) != 0) {
      throw std::runtime_error(std::strerror(errno));
    }
  }

  std::byte* memory() override { return memory_; }
  bool isFast() const override { return fast_; }

 private:
  // libpmemobj refuses a file system without flock(). From 2.1 it also refuses ordinary
  // disks, unless sds.at_create is off. That setting is the whole process', and another
  // thread may be creating a pool of the application's, so it is left alone.
  bool createObject(const std::string& path, std::size_t size) {
    constexpr std::size_t metadata = std::size_t{9} << 19U;
    errno = 0;
    pool_.reset(pmemobj_create(path.c_str(), "esr",
                               std::max(size + size / 1024 + metadata, PMEMOBJ_MIN_POOL), 0600));
    if (!pool_) {
      checkErrno(errno != ENOSPC && errno != EDQUOT && errno != EWOULDBLOCK);
      return false;
    }
    PMEMoid object = OID_NULL;
    checkErrno(pmemobj_alloc(pool_.get(), &object, size, 1, nullptr, nullptr) == 0);
    memory_ = static_cast<std::byte*>(pmemobj_direct(object));
    return true;
  }

  // Returns whether the mapping is synchronous.
  bool mapPlainFile(const std::string& path, std::size_t size) {
    plainFile_ = createFileDevice(path, size);
    const File file(path, O_RDWR);
    void* memory = mapSynchronously(file, size);
    const bool synchronous = memory != MAP_FAILED;
    if (!synchronous) memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, *file, 0);
    if (memory == MAP_FAILED) {
      throw std::runtime_error(std::string("it cannot be mapped (") + std::strerror(errno) +
                               "); Medium = File needs no mapping");
    }
    mapping_ = std::shared_ptr<void>(memory, [size](void* start) { munmap(start, size); });
    memory_ = static_cast<std::byte*>(memory);
    return synchronous;
  }

  // All of the pool will be written, and one call is cheaper than a fault for each page.
  void mapAllPages([[maybe_unused]] std::size_t size) const {
#ifdef MADV_POPULATE_WRITE
    const std::size_t intoPage = reinterpret_cast<std::uintptr_t>(memory_) % sysconf(_SC_PAGESIZE);
    madvise(memory_ - intoPage, size + intoPage, MADV_POPULATE_WRITE);
#endif
  }

  std::unique_ptr<PMEMobjpool, void (*)(PMEMobjpool*)> pool_{nullptr, pmemobj_close};
  std::unique_ptr<Device> plainFile_;  // in place of pool_: it reserves the room and holds the lock
  std::shared_ptr<void> mapping_;      // of that file
  std::byte* memory_ = nullptr;
  bool fast_ = false;
  // The last run of adjacent writes since a persist(), which needs no flush.
  std::size_t persistedStart_ = 0;
  std::size_t persistedEnd_ = 0;
};

}  // namespace

std::unique_ptr<Device> createPmdkDevice(const std::string& path, std::size_t size) {
  return std::make_unique<PmdkDevice>(path, size);
}

}  // namespace ESR

#else

std::unique_ptr<ESR::Device> ESR::createPmdkDevice(const std::string& /*path*/,
                                                   std::size_t /*size*/) {
  throw std::runtime_error("this ESR was built without PMDK; use Medium = File");
}

#endif
