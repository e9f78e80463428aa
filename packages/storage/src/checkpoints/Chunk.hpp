// A chunk's memory, and what is known of the writes to it.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "ESR_Bytes.hpp"

namespace ESR {

class Chunk {
 public:
  // Allocates. If `guarded`, its first write after each arm() faults, and is counted.
  Chunk(std::size_t size, bool guarded);
  Chunk(void* memory, std::size_t size) : memory_(static_cast<std::byte*>(memory)), size_(size) {}
  ~Chunk();
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;

  std::byte* data() const { return memory_; }
  ByteSpan bytes() const { return {memory_, size_}; }
  bool isAllocated() const { return mapped_ > 0; }
  bool isGuarded() const { return slot_ != nullptr; }

  // It only ever rises.
  unsigned writes() const { return writes_; }
  // Lifts the guard too. Safe in a signal handler.
  void noteWrite();
  // Returns the count of writes up to which the contents may be read. A later write raises it.
  unsigned arm();
  // While held open, arm() leaves the pages writable.
  void holdOpen(bool open);
  bool holds(const void* address) const {
    return address >= memory_ && address < memory_ + mapped_;
  }

  // The checksum of a copy in the pools, and the count of writes when that was begun.
  std::optional<std::uint64_t> copied;
  unsigned writesAtCopy = 0;
  // For prediction.
  unsigned writesAtCheckpoint = 0;
  unsigned writesSeen = 0;
  unsigned writesInLastStep = 0;
  double lastWrite = 0;  // seconds into this step
  double lastWriteInLastStep = 0;

 private:
  std::byte* memory_;
  std::size_t size_;
  std::size_t mapped_ = 0;
  std::atomic<Chunk*>* slot_ = nullptr;
  std::atomic<unsigned> writes_{1};
  bool open_ = false;
};

// Asks the kernel, where trying it would be a segmentation fault.
bool hostCanRead(void* memory);

}  // namespace ESR
