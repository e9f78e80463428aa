#include "storage/MappedPool.hpp"

#include <thread>

#include "comm/LifeSigns.hpp"

namespace ESR {

MappedPool::MappedPool(std::string path, std::unique_ptr<Device> device)
    : path_(std::move(path)), device_(std::move(device)) {
  const PoolReader reader(path_);
  if (reader.health() == PoolHealth::NewerFormat)
    throw std::runtime_error("it is of a newer format");
  if (reader.health() != PoolHealth::Sound) throw std::runtime_error("it is damaged");
  for (const ShardKey& key : reader.keys()) {
    offsets_[key.entry] = reader.offsetOf(key);
    sizes_[key.entry] = reader.sizeOf(key);
  }
}

MappedPool MappedPool::create(const std::string& directory, const PoolName& name, PoolPlan plan,
                              const std::vector<Array>& arrays) {
  for (const Array& array : arrays) plan.reserve(array.size);
  const PoolDirectory pools({directory, MediumKind::Mapped, false, {}});
  PoolWriter writer = pools.createPool(name, plan, [&](PoolWriter& draft) {
    Device& device = draft.device();
    for (const Array& array : arrays) {
      const std::size_t offset = draft.place({array.name}, array.size) - device.memory();
      if (array.start.size == 0) continue;
      device.write(offset, array.start);
      device.persist(offset, array.start.size);
    }
  });
  return {pools.pathOf(name), std::move(writer).takeDevice()};
}

std::optional<MappedPool> MappedPool::open(const std::string& path,
                                           std::chrono::steady_clock::time_point deadline) {
  do {
    if (std::unique_ptr<Device> device = openMappedDevice(path))
      return MappedPool(path, std::move(device));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  } while (std::chrono::steady_clock::now() < deadline);
  return std::nullopt;
}

void MappedPool::write(std::byte* to, ByteSpan bytes) {
  LifeSigns::dieIfGivenUp();
  device_->write(to - device_->memory(), bytes);
}

void MappedPool::flush(const void* first, std::size_t size) {
  device_->persist(static_cast<const std::byte*>(first) - device_->memory(), size);
}

}  // namespace ESR
