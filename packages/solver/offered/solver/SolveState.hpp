// A solve in progress on one communicator.
#pragma once

#include "solver/Generations.hpp"
#include "solver/Lanczos.hpp"
#include "solver/LostRowIndex.hpp"
#include "solver/PoolPlaces.hpp"
#include "solver/Request.hpp"
#include "solver/Signature.hpp"
#include "solver/StaticData.hpp"

namespace ESR {

// Which pools belong to a SolveState.
struct PoolEpoch {
  int number = 0;
  int jobEpoch = 0;  // with which later numbers rise
  std::uint64_t stamp = 0;
  int lastSnapshot = 0;
  PoolPlaces places;
};

template <class Archive>
void transfer(Archive& archive, PoolEpoch& epoch) {
  archive(epoch.number, epoch.jobEpoch, epoch.stamp, epoch.lastSnapshot, epoch.places);
}

// What all ranks know of a solve, and tell a drafted spare.
struct SolveHistory {
  Settings settings;
  RowSpan rowSpan;
  bool matrixFree = false;
  bool sparesKnowDirectory = true;
  PreconditionerRecipe preconditioner;
  Signature signature;  // only for a callback's or a pool's sake
  PoolEpoch pools;
  std::optional<int> resumedFrom;
  PerColumn initialResidual;
  // The solve is of b and x times these powers of two, so that its sums of squares stay in range.
  PerColumn magnification;
  int ranksStart = 0;
  int period = 0;                      // the last that was in force
  std::size_t lossesAccountedFor = 0;  // of Job::lost()
  int repeatedIterations = 0;
  std::vector<Recovery> recoveries;
  Lanczos lanczos;
  std::vector<int> corruptions;
};

template <class Archive>
void transfer(Archive& archive, Recovery& recovery) {
  archive(recovery.failedRanks, recovery.iteration, recovery.resumedAt, recovery.method,
          recovery.seconds);
}

template <class Archive>
void transfer(Archive& archive, SolveHistory& history) {
  archive(history.settings, history.rowSpan, history.preconditioner, history.signature,
          history.pools, history.resumedFrom, history.initialResidual, history.ranksStart,
          history.period, history.lossesAccountedFor, history.repeatedIterations,
          history.recoveries, history.matrixFree, history.lanczos, history.corruptions,
          history.magnification, history.sparesKnowDirectory);
}

// A recovery builds a new SolveState beside the old one, which it only reads. The old one goes when
// all have agreed that the new one is protected, so a failure in between starts from it again.
struct SolveState {
  SolveState(const Job& job, const Request& request, SolveHistory known, const Equations& equations,
             Preconditioner preconditioner)
      : history(std::move(known)),
        system(job, history.settings, equations, std::move(preconditioner), request.callbacks),
        state(State::inRam(system.product, system.width())) {}

  SolveHistory history;
  System system;
  State state;
  std::optional<Generations> generations;  // none if unprotected
  Geometry geometry;                       // of multigrid, where a recovery has moved it
};

}  // namespace ESR
