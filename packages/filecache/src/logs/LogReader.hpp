// Reads one copy of a log. It changes no file, trusts nothing in it, and holds one segment at a
// time.
#pragma once

#include <functional>

#include "logs/LogFormat.hpp"

namespace ESR::Cache {

struct LoggedWrite {
  std::uint64_t time = 0;
  Extents extents;
  std::uint64_t position = 0;  // of its bytes in the log
};

class LogReader {
 public:
  struct Head {
    Description description;
    Mark mark;
    std::uint64_t count = 0;
  };

  LogReader(std::string folder, LogName name);

  bool isLocked() const;
  // Nothing if its first pool is missing or damaged.
  const std::optional<Head>& head() const { return head_; }

  // Visits the whole writes of an epoch. Returns false if some that were whole no longer are.
  bool forEachWrite(std::uint64_t epoch, const std::function<void(const LoggedWrite&)>& visit);
  // Hands over the bytes in parts. Returns false if a segment cannot be read.
  bool stream(Extent inLog, const std::function<void(ByteSpan)>& use);

 private:
  std::string pathOf(int segment) const { return folder_ + "/" + name_.pool(segment).text(); }
  bool copy(Extent inLog, void* to);
  std::optional<LoggedWrite> writeAt(std::uint64_t position, const WriteHeader& header);

  std::string folder_;
  LogName name_;
  std::optional<Head> head_;
  std::uint64_t capacity_ = 0;
  bool hasMetDamagedPool_ = false;
  int heldSegment_ = -1;
  std::optional<Bytes> held_;
};

}  // namespace ESR::Cache
