// One copy of a log, open for writing. It knows nothing of what a write means.
#pragma once

#include "logs/LogFormat.hpp"
#include "storage/MappedPool.hpp"

namespace ESR::Cache {

// Errors are std::runtime_error.
class LogPools {
 public:
  // It begins with one segment, in the phase Opening.
  LogPools(std::string folder, LogName name, const Description& description);
  // That of a job that has ended, for its marks alone. Nothing if it stays locked.
  static std::optional<LogPools> takeUp(const std::string& folder, LogName name,
                                        std::chrono::steady_clock::time_point deadline);

  // Adds or removes segments, so that it just holds this many bytes.
  void resize(std::uint64_t bytes);
  // Persists the parts end to end, and then notes the count.
  void append(std::uint64_t position, const std::vector<ByteSpan>& parts, std::uint64_t count);
  void setMark(const Mark& mark);
  // Removes its folder too, if that is then empty.
  void remove();

 private:
  LogPools(std::string folder, LogName name, MappedPool first);
  void removeLastSegment();

  std::string folder_;
  LogName name_;
  PoolPlan plan_;
  std::vector<MappedPool> segments_;
};

}  // namespace ESR::Cache
