// Sends a vector's entries along routes.
#pragma once

#include <map>

#include "comm/Mpi.hpp"
#include "linalg/Columns.hpp"
#include "linalg/Routes.hpp"

namespace ESR {

class Shipment {
 public:
  // `routes` must outlive this.
  Shipment(const Routes& routes, Tag tag) : routes_(routes), tag_(tag) {}

  // The entries arrive in the order of the routes, a row's columns side by side. `source` must not
  // change until the requests have completed.
  void start(const Columns& source, double* arrivals, Requests& requests) {
    const auto gather = [&](const int* rows, std::size_t count, int c, double* values, int stride) {
      const double* column = columnOf(source, c);
      for (std::size_t i = 0; i < count; ++i) values[i * stride] = column[rows[i]];
    };
    start(widthOf(source), gather, widthOf(source) == 1 ? source.data() : nullptr, arrivals,
          requests);
  }

  // The same for entries that are not in memory: see SweepWork::foresee. If there is `inPlace`,
  // consecutive rows leave from there.
  template <class Gather>
  void start(int width, const Gather& gather, const double* inPlace, double* arrivals,
             Requests& requests) {
    for (const Route& route : routes_.receives) {
      const std::size_t count = rowsOn(route) * width;
      requests.receive(arrivals, count * sizeof(double), route.rank, tag_);
      arrivals += count;
    }
    packed_.resize(routes_.sends.size());
    for (std::size_t i = 0; i < packed_.size(); ++i) {
      const Route& route = routes_.sends[i];
      const std::size_t count = rowsOn(route);
      const bool packs = inPlace == nullptr || route.runs.size() != 1;
      if (packs) packed_[i].resize(count * width);
      for (int c = 0; packs && c < width; ++c)
        gather(rowsOf(i).data(), count, c, packed_[i].data() + c, width);
      requests.send(packs ? packed_[i].data() : inPlace + route.runs.front().first,
                    count * width * sizeof(double), route.rank, tag_);
    }
  }

 private:
  std::size_t rowsOn(const Route& route) {
    std::size_t& count = counts_[&route];
    if (count == 0) count = countRows(route.runs);
    return count;
  }

  // Listed one by one, since in a scattered numbering the runs are short and their lengths
  // unpredictable.
  const Buffer<int>& rowsOf(std::size_t route) {
    rows_.resize(routes_.sends.size());
    const std::vector<RowRun>& runs = routes_.sends[route].runs;
    if (rows_[route].empty()) {
      rows_[route].reserve(countRows(runs));
      forEachRow(runs, [&](int row) { rows_[route].push_back(row); });
    }
    return rows_[route];
  }

  const Routes& routes_;
  Tag tag_;
  std::map<const Route*, std::size_t> counts_;
  std::vector<Buffer<int>> rows_;
  std::vector<Buffer<double>> packed_;
};

}  // namespace ESR
