// The bytes of one pool, and the call that makes them last.
#pragma once

#include <memory>
#include <string>

#include "ESR_Bytes.hpp"

namespace ESR {

// Mapped is a plain file in memory, which unlike a libpmemobj pool may be small.
enum class MediumKind { Pmdk, File, Mapped };

// Errors are std::runtime_error, with the cause alone as their text.
class Device {
 public:
  virtual ~Device() = default;
  // Until persist() returns, a crash may keep any part of what was written, in any order.
  virtual void write(std::size_t offset, ByteSpan bytes) = 0;
  virtual void persist(std::size_t offset, std::size_t size) = 0;
  // Null unless the bytes are mapped.
  virtual std::byte* memory() { return nullptr; }
  // Whether persisting flushes cache lines, and so is not worth a thread.
  virtual bool isFast() const { return false; }
};

// These make a new file that only its owner can read, reserve its space, and lock it with flock()
// for as long as the device lives.
std::unique_ptr<Device> createFileDevice(const std::string& path, std::size_t size);
std::unique_ptr<Device> createPmdkDevice(const std::string& path, std::size_t size);
std::unique_ptr<Device> createMappedDevice(const std::string& path, std::size_t size);

// All of a file that exists, locked likewise. Null if another process has the lock.
std::unique_ptr<Device> openMappedDevice(const std::string& path);

}  // namespace ESR
