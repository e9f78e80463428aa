// The steps of the one rank that directs a write-back, during its pause.
#pragma once

#include "CacheParts.hpp"

namespace ESR::Cache {

class WriteBack {
 public:
  // Refuses, and changes nothing, if the cache has writes and someone else has changed the file.
  explicit WriteBack(CacheParts& parts);

  // For a write that even the empty cache cannot hold. It commits.
  void writeThrough(const Extents& extents, const std::byte* bytes);
  // Once the file has the writes and is synced: voids the logs of all ranks.
  void commit();
  // After the commit: the pages are stale, or their room is needed.
  void dropPages() { dropsPages_ = true; }
  // Notes the file as it is now. Without a commit, the logs and the pages keep all that they have.
  void finish(Phase phase = Phase::Open);

 private:
  void begin();
  void setMark(const Mark& mark);

  CacheParts& parts_;
  bool isWriting_ = false;
  bool dropsPages_ = false;
};

}  // namespace ESR::Cache
