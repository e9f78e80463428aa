// What the logs of one stored cache hold, over all the ranks that read them.
#pragma once

#include "recovery/Listing.hpp"

namespace ESR::Cache {

struct LogSurvey {
  LogName name;
  bool isLocked = false;
  bool hasHead = false;
  bool isDamaged = false;
  std::uint64_t writes = 0;
  std::uint64_t bytes = 0;
  std::uint64_t end = 0;  // of the furthest write
};

struct Survey {
  std::vector<LogSurvey> logs;
  Description description;  // it has no ranks if no log has a head
  Mark mark;                // the newest
  bool wasOpening = false;  // some log says that it was

  // Collective. Without an epoch it reads only the heads.
  static Survey of(MPI_Comm comm, const Holdings& holdings, std::optional<std::uint64_t> epoch);

  std::size_t locked() const;
  bool hasDamage() const;
  // For each writer that has one: an undamaged copy before others, and then the longest.
  std::map<int, LogSurvey> bestLogs() const;
  // Those whose writes may not all be here.
  std::vector<int> lostWriters() const;

  auto fields() { return std::tie(logs, description, mark, wasOpening); }
};

}  // namespace ESR::Cache
