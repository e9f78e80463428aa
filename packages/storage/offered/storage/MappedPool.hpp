// A pool whose records are arrays that are written in place, and which a later process may open
// again. What is in them after a crash is for their user to judge.
#pragma once

#include "storage/PoolDirectory.hpp"

namespace ESR {

// For one thread at a time. Errors are std::runtime_error.
class MappedPool {
 public:
  struct Array {
    std::string name;
    std::size_t size = 0;
    ByteSpan start = {};  // its first bytes when the pool is made. The others are 0
  };

  // The pool appears with all its arrays, or not at all.
  static MappedPool create(const std::string& directory, const PoolName& name, PoolPlan plan,
                           const std::vector<Array>& arrays);
  // Nothing if another process holds it until the deadline. Throws if it is not sound.
  static std::optional<MappedPool> open(const std::string& path,
                                        std::chrono::steady_clock::time_point deadline);

  const std::string& path() const { return path_; }
  const std::map<std::string, std::size_t>& sizes() const { return sizes_; }
  std::byte* array(const std::string& name) const { return device_->memory() + offsets_.at(name); }

  // Both take memory of an array. Bytes that write() has put there need their flush() too.
  void write(std::byte* to, ByteSpan bytes);
  void flush(const void* first, std::size_t size);

 private:
  MappedPool(std::string path, std::unique_ptr<Device> device);

  std::string path_;
  std::unique_ptr<Device> device_;
  std::map<std::string, std::size_t> offsets_;
  std::map<std::string, std::size_t> sizes_;
};

}  // namespace ESR
