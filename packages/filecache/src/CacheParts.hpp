// All that one rank holds of an open cache.
#pragma once

#include "logs/WriteLog.hpp"

namespace ESR::Cache {

struct CacheParts {
  std::uint64_t stamp = 0;
  std::optional<TargetFile> file;
  std::optional<Nodes> nodes;
  std::optional<WriteLog> log;  // unless the file is only read

  // Only in a turn or a pause.
  const Mark& mark() const { return nodes->state().mark; }

  // For a step that would leave the logs and the pages at odds if it failed half-way.
  template <class Step>
  void breakIfItFails(const Step& step) try {
    step();
  } catch (...) {
    nodes->state().isBroken = true;
    throw;
  }
};

}  // namespace ESR::Cache
