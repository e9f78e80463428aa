// A pool in memory. Persisting flushes cache lines where that is enough, and else calls msync().
#pragma once

#include "storage/Device.hpp"
#include "storage/File.hpp"

namespace ESR {

struct Mapping {
  std::shared_ptr<std::byte> memory;  // it keeps the file locked too
  std::size_t size = 0;
  bool isSynchronous = false;
};

class MappingRefused : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Only on a DAX file system is it synchronous, and then the file's blocks are the memory itself.
Mapping mapFile(const File& file, std::size_t size);

std::unique_ptr<Device> makeMappedDevice(Mapping mapping);

}  // namespace ESR
