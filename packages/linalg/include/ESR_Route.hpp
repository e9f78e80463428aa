#pragma once

#include <cstddef>
#include <vector>

namespace ESR {

/// Consecutive rows, by their local index on the rank that owns them.
struct RowRun {
  int first = 0;
  int count = 0;
  int end() const { return first + count; }
};

/// The entries of a vector that go to one rank, or come from it.
struct Route {
  int rank = 0;
  std::vector<RowRun> runs;
};

/// The messages that one rank sends and receives.
struct Routes {
  std::vector<Route> sends;
  std::vector<Route> receives;
};

std::size_t countRows(const std::vector<RowRun>& runs);
std::size_t countRows(const std::vector<Route>& routes);

}  // namespace ESR
