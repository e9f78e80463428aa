// Sends a vector's entries along routes.
#pragma once

#include "comm/Mpi.hpp"
#include "kernels/Chunks.hpp"
#include "linalg/Columns.hpp"
#include "linalg/Routes.hpp"

namespace ESR::ESR_INSTANCE {

class Shipment {
 public:
  // `routes` must outlive this.
  Shipment(const Routes& routes, Tag tag)
      : routes_(routes), tag_(tag), sends_(routes.sends.size()) {
    for (const Route& route : routes.receives) rowsReceived_.push_back(countRows(route.runs));
    for (std::size_t i = 0; i < sends_.size(); ++i)
      sends_[i].count = countRows(routes.sends[i].runs);
  }

  // The entries arrive in the order of the routes, a row's columns side by side. `source` must not
  // change until the requests have completed.
  void start(const Columns& source, Scalar* arrivals, Requests& requests) {
    const auto gather = Kernels::rowByRow(source);
    start(widthOf(source), gather, widthOf(source) == 1 ? source.data() : nullptr, arrivals,
          requests);
  }

  // The same for entries that are not in memory: see SweepWork::foresee. If there is `inPlace`,
  // consecutive rows leave from there.
  template <class Gather>
  void start(int width, const Gather& gather, const Scalar* inPlace, Scalar* arrivals,
             Requests& requests) {
    for (std::size_t i = 0; i < rowsReceived_.size(); ++i) {
      const std::size_t count = rowsReceived_[i] * width;
      requests.receive(arrivals, count * sizeof(Scalar), routes_.receives[i].rank, tag_);
      arrivals += count;
    }
    for (std::size_t i = 0; i < sends_.size(); ++i) {
      const Route& route = routes_.sends[i];
      Send& send = sends_[i];
      const bool packs = inPlace == nullptr || route.runs.size() != 1;
      if (packs && send.rows.empty()) {
        send.rows.reserve(send.count);
        forEachRow(route.runs, [&](int row) { send.rows.push_back(row); });
      }
      if (packs) {
        send.packed.resize(send.count * width);
        forEachRunOf(static_cast<int>(send.count), width, [&](int c, std::size_t first, int end) {
          gather(send.rows.data() + first, end - first, c, send.packed.data() + first * width + c,
                 width);
        });
      }
      requests.send(packs ? send.packed.data() : inPlace + route.runs.front().first,
                    send.count * width * sizeof(Scalar), route.rank, tag_);
    }
  }

 private:
  struct Send {
    std::size_t count = 0;
    // One by one, since in a scattered numbering the runs are short and their lengths
    // unpredictable.
    Buffer<int> rows;
    Buffer<Scalar> packed;
  };

  const Routes& routes_;
  Tag tag_;
  std::vector<Send> sends_;
  std::vector<std::size_t> rowsReceived_;
};

}  // namespace ESR::ESR_INSTANCE
