// Planning which entries go where. No Trilinos, and no MPI except in connect().
#pragma once

#include <mpi.h>

#include "ESR_Route.hpp"
#include "storage/Placement.hpp"

namespace ESR {

// Appends a row, extending the last run where it can.
inline void appendRow(std::vector<RowRun>& runs, int row) {
  if (!runs.empty() && runs.back().end() == row) {
    ++runs.back().count;
  } else {
    runs.push_back({row, 1});
  }
}

template <class Visit>
void forEachRow(const std::vector<RowRun>& runs, Visit visit) {
  for (const RowRun& run : runs) {
    for (int row = run.first; row < run.end(); ++row) visit(row);
  }
}

// The fewest sends that, with the halo, put each of `owner`'s rows into `copies` other domains.
// The runs of the halo rise.
std::vector<Route> planExtraSends(const Placement& placement, int owner, int rows,
                                  const std::vector<Route>& haloSends, int copies);

// Collective: tells the receivers what to expect.
Routes connect(MPI_Comm comm, std::vector<Route> sends);

}  // namespace ESR
