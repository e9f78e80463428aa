// The file that a cache stands in for.
#pragma once

#include "filecache/Extent.hpp"
#include "storage/File.hpp"

namespace ESR::Cache {

// Part of a log's format.
struct Fingerprint {
  std::uint64_t size = 0;
  std::uint64_t identity = 0;       // its inode plus its time of birth, where that is known
  std::uint64_t modified = 0;       // in nanoseconds
  std::uint64_t statusChanged = 0;  // likewise
  std::uint64_t digest = 0;         // of the contents, or 0 if they are too long to read each time
};

// Errors are CacheError.
class TargetFile {
 public:
  TargetFile(std::string path, bool writable);

  const std::string& path() const { return path_; }
  const File& file() const { return file_; }

  // Zeros follow its end.
  void read(Extent extent, std::byte* to) const;
  void write(Extent extent, const std::byte* from) const;
  // Throws if no write could ever make the file so long.
  void requireReachable(std::uint64_t end) const;
  // Lets the disk begin on these bytes. Only sync() makes them last, or reports a failure.
  void beginSync(Extent extent) const;
  void sync() const;

  // Without a digest.
  Fingerprint status() const;
  Fingerprint fingerprint() const;
  // Without a digest to go by, a change of its mode, owner or name counts too if `strictly`.
  bool hasChangedSince(const Fingerprint& before, bool strictly) const;
  // Whether it has lost its last name to another file.
  bool isReplaced() const;

 private:
  std::uint64_t digestOf(std::uint64_t size) const;
  void check(bool succeeded, const char* verb) const;

  std::string path_;
  File file_;
};

}  // namespace ESR::Cache
