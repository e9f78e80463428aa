#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "ESR_Errors.hpp"

namespace ESR {

/// Named arrays of one process that live in a pool, and a flush of chosen ranges.
///
/// After a power failure they hold what was flushed, and any 8-byte parts of what was written
/// since. The algorithm must be able to tell which. Use it from one thread. It needs no MPI_Init.
class PoolArrays {
 public:
  struct Array {
    std::string name;  ///< 1 to 79 bytes
    std::size_t bytes = 0;
  };

  /// Opens the arrays that `directory` has under `runName`, or makes them full of zeros. Give each
  /// process its own name. Throws InvalidInput, and changes nothing, if those that are there are
  /// other arrays, damaged or in use, or if there is no room.
  PoolArrays(const std::string& directory, const std::string& runName,
             const std::vector<Array>& arrays);
  /// They stay in the pool.
  ~PoolArrays();
  PoolArrays(const PoolArrays&) = delete;
  PoolArrays& operator=(const PoolArrays&) = delete;

  /// Whether they were there already.
  bool resumed() const;

  /// Aligned to 64 bytes, and valid as long as this object.
  template <class T>
  T* get(const std::string& name) const {
    return static_cast<T*>(memoryOf(name));
  }

  /// Returns when these bytes of one array would outlive a power failure.
  void flush(const void* first, std::size_t bytes);

  /// Removes the pool. The memory stays valid.
  void discard();

 private:
  void* memoryOf(const std::string& name) const;

  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace ESR
