// Sends a vector's entries along routes.
#pragma once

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
    const std::size_t width = widthOf(source);
    for (const Route& route : routes_.receives) {
      const std::size_t count = countRows(route.runs) * width;
      requests.receive(arrivals, count * sizeof(double), route.rank, tag_);
      arrivals += count;
    }
    packed_.resize(routes_.sends.size());
    for (std::size_t i = 0; i < packed_.size(); ++i) {
      const Route& route = routes_.sends[i];
      const std::size_t count = countRows(route.runs) * width;
      const bool inPlace = width == 1 && route.runs.size() == 1;
      if (!inPlace) gather(source, rowsOf(i), packed_[i]);
      requests.send(inPlace ? source.data() + route.runs.front().first : packed_[i].data(),
                    count * sizeof(double), route.rank, tag_);
    }
  }

 private:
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

  static void gather(const Columns& source, const Buffer<int>& rows, Buffer<double>& packed) {
    const std::size_t width = widthOf(source);
    packed.resize(rows.size() * width);
    for (std::size_t c = 0; c < width; ++c) {
      const double* column = columnOf(source, static_cast<int>(c));
      for (std::size_t i = 0; i < rows.size(); ++i) packed[i * width + c] = column[rows[i]];
    }
  }

  const Routes& routes_;
  Tag tag_;
  std::vector<Buffer<int>> rows_;
  std::vector<Buffer<double>> packed_;
};

}  // namespace ESR
