#include "linalg/Routes.hpp"

#include <algorithm>
#include <utility>

#include "comm/Roster.hpp"
#include "comm/SparseExchange.hpp"
#include "comm/Wire.hpp"

namespace ESR {

std::size_t countRows(const std::vector<RowRun>& runs) {
  std::size_t rows = 0;
  for (const RowRun& run : runs) rows += run.count;
  return rows;
}

std::size_t countRows(const std::vector<Route>& routes) {
  std::size_t rows = 0;
  for (const Route& route : routes) rows += countRows(route.runs);
  return rows;
}

std::vector<Route> planExtraSends(const Placement& placement, int owner, int rows,
                                  const std::vector<Route>& haloSends, int copies) {
  std::vector<Route> extra;
  for (const int holder : placement.holders(owner, copies + 1)) {
    if (holder != owner) extra.push_back({holder, {}});
  }
  if (extra.empty()) return extra;

  std::vector<std::pair<int, int>> delivered;  // (row, other domain)
  for (const Route& route : haloSends) {
    const int domain = placement.domainOf(route.rank);
    if (domain == placement.domainOf(owner)) continue;
    forEachRow(route.runs, [&](int row) { delivered.emplace_back(row, domain); });
  }
  if (!std::is_sorted(delivered.begin(), delivered.end()))
    std::sort(delivered.begin(), delivered.end());
  delivered.erase(std::unique(delivered.begin(), delivered.end()), delivered.end());

  auto next = delivered.begin();
  std::vector<int> covered;
  for (int row = 0; row < rows; ++row) {
    const int nextInHalo = next != delivered.end() ? next->first : rows;
    if (row < nextInHalo) {
      for (Route& route : extra) {
        appendRow(route.runs, row);
        route.runs.back().count += nextInHalo - row - 1;
      }
      row = nextInHalo - 1;
      continue;
    }
    covered.clear();
    for (; next != delivered.end() && next->first == row; ++next) covered.push_back(next->second);
    std::size_t held = covered.size();
    for (auto route = extra.begin(); route != extra.end() && held < extra.size(); ++route) {
      if (!covered.empty() && indexOf(covered, placement.domainOf(route->rank)) >= 0) continue;
      appendRow(route->runs, row);
      ++held;
    }
  }
  extra.erase(std::remove_if(extra.begin(), extra.end(),
                             [](const Route& route) { return route.runs.empty(); }),
              extra.end());
  return extra;
}

Routes connect(MPI_Comm comm, std::vector<Route> sends) {
  SparseExchange exchange;
  for (const Route& route : sends) exchange.post(route.rank, 0, pack(route.runs));
  Routes routes{std::move(sends), {}};
  for (const Message& message : exchange.deliver(comm)) {
    routes.receives.push_back({message.sender, unpack<std::vector<RowRun>>(spanOf(message.body))});
  }
  return routes;
}

}  // namespace ESR
