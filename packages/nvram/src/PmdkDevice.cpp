// A libpmemobj pool with one object. It takes no transactions: the format orders its own writes.
#include <stdexcept>

#include "Device.hpp"

#ifdef ESR_HAVE_PMDK

#include <libpmem.h>
#include <libpmemobj.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace ESR {
namespace {

class PmdkDevice final : public Device {
 public:
  PmdkDevice(const std::string& path, std::size_t size) {
    if (size > PMEMOBJ_MAX_ALLOC_SIZE - (std::size_t{64} << 20U)) {
      throw std::runtime_error(
          "a PMDK pool holds less than 16 GiB; use more ranks or Medium = File");
    }
    // Shutdown-state checks need real persistent memory, and the checksums make them redundant.
    int off = 0;
    pmemobj_ctl_set(nullptr, "sds.at_create", &off);
    constexpr std::size_t metadata = std::size_t{9} << 19U;
    pool_.reset(pmemobj_create(path.c_str(), "esr",
                               std::max(size + size / 1024 + metadata, PMEMOBJ_MIN_POOL), 0600));
    PMEMoid object = OID_NULL;
    if (!pool_ || pmemobj_alloc(pool_.get(), &object, size, 1, nullptr, nullptr) != 0) {
      throw std::runtime_error(std::strerror(errno));
    }
    memory_ = static_cast<std::byte*>(pmemobj_direct(object));
    fast_ = pmem_is_pmem(memory_, size) != 0;
    if (fast_) mapAllPages(size);
  }

  void write(std::size_t offset, ByteSpan bytes) override {
    if (bytes.size == 0) return;
    if (!fast_) {
      std::memcpy(memory_ + offset, bytes.data, bytes.size);
      return;
    }
    // This stores past the caches, which takes half the time of a copy and a flush.
    pmemobj_memcpy_persist(pool_.get(), memory_ + offset, bytes.data, bytes.size);
    if (offset != persistedEnd_) persistedStart_ = offset;
    persistedEnd_ = offset + bytes.size;
  }

  // pmemobj_persist() would abort the process if msync() failed.
  void persist(std::size_t offset, std::size_t size) override {
    if (fast_) {
      if (offset < persistedStart_ || offset + size > persistedEnd_)
        pmemobj_persist(pool_.get(), memory_ + offset, size);
      persistedStart_ = persistedEnd_ = 0;
    } else if (pmem_msync(memory_ + offset, size) != 0) {
      throw std::runtime_error(std::strerror(errno));
    }
  }

  std::byte* memory() override { return memory_; }
  bool isFast() const override { return fast_; }

 private:
  // All of the pool will be written, and one call is cheaper than a fault for each page.
  void mapAllPages([[maybe_unused]] std::size_t size) const {
#ifdef MADV_POPULATE_WRITE
    const std::size_t intoPage = reinterpret_cast<std::uintptr_t>(memory_) % sysconf(_SC_PAGESIZE);
    madvise(memory_ - intoPage, size + intoPage, MADV_POPULATE_WRITE);
#endif
  }

  std::unique_ptr<PMEMobjpool, void (*)(PMEMobjpool*)> pool_{nullptr, pmemobj_close};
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
