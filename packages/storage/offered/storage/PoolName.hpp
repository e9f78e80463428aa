// A pool's file name says when and for whom it was begun, even if its contents are damaged.
#pragma once

#include <optional>
#include <string>

namespace ESR {

struct PoolName {
  int snapshot = 0;  // from 1 on; 0 for a pool that a solve keeps rewriting
  int epoch = 0;     // rises with each start, recovery and resume
  int owner = 0;     // the rank that wrote it
  int copy = 0;      // among those on storage ranks

  // esr-EPOCH-OWNER-COPY.pool or snapshot-NUMBER-EPOCH-OWNER.pool
  std::string text() const;
  // Nothing for a file that is not ESR's.
  static std::optional<PoolName> parse(const std::string& text);
};

// A pool has this appended to its name until its header stands.
inline const std::string unfinishedSuffix = ".part";

}  // namespace ESR
