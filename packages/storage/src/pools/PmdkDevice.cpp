// A mapped pool: a libpmemobj pool with one object, or else a plain file. It takes no transactions:
// the format orders its own writes.
#include <stdexcept>

#include "storage/Device.hpp"

#ifdef ESR_HAVE_PMDK

#include <libpmemobj.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <filesystem>

#include "MappedDevice.hpp"
#include "storage/PoolName.hpp"

namespace ESR {
namespace {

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
  unlink(path.c_str());
  return mapFile(file, 1).isSynchronous;
}

// libpmemobj refuses a file system without flock(). From 2.1 it also refuses ordinary
// disks, unless sds.at_create is off. That setting is the whole process', and another
// thread may be creating a pool of the application's, so it is left alone.
std::unique_ptr<Device> tryObjectPool(const std::string& path, std::size_t size) {
  constexpr std::size_t metadata = std::size_t{9} << 19U;
  errno = 0;
  PMEMobjpool* created = pmemobj_create(
      path.c_str(), "esr", std::max(size + size / 1024 + metadata, PMEMOBJ_MIN_POOL), 0600);
  if (created == nullptr) {
    checkErrno(errno != ENOSPC && errno != EDQUOT && errno != EWOULDBLOCK);
    return nullptr;
  }
  const std::shared_ptr<PMEMobjpool> pool(created, pmemobj_close);
  PMEMoid object = OID_NULL;
  checkErrno(pmemobj_alloc(created, &object, size, 1, nullptr, nullptr) == 0);
  return makeMappedDevice({{pool, static_cast<std::byte*>(pmemobj_direct(object))}, size});
}

}  // namespace

std::unique_ptr<Device> createPmdkDevice(const std::string& path, std::size_t size) try {
  if (size > PMEMOBJ_MAX_ALLOC_SIZE - (std::size_t{64} << 20U))
    throw std::runtime_error("a PMDK pool holds less than 16 GiB; use more ranks or Medium = File");
  // libpmemobj tells nobody how it has mapped a pool, and flushes alone are only safe with
  // MAP_SYNC.
  std::unique_ptr<Device> device = isOnPersistentMemory(path) ? nullptr : tryObjectPool(path, size);
  return device ? std::move(device) : createMappedDevice(path, size);
} catch (const MappingRefused& refusal) {
  throw std::runtime_error(std::string(refusal.what()) + "; Medium = File needs no mapping");
}

}  // namespace ESR

#else

std::unique_ptr<ESR::Device> ESR::createPmdkDevice(const std::string& /*path*/,
                                                   std::size_t /*size*/) {
  throw std::runtime_error("this ESR was built without PMDK; use Medium = File");
}

#endif
