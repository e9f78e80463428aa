// A solve in progress on one communicator.
#pragma once

#include "linalg/OperatorProduct.hpp"
#include "solver/Generations.hpp"
#include "solver/Lanczos.hpp"
#include "solver/LostRowIndex.hpp"
#include "solver/Request.hpp"
#include "solver/Signature.hpp"
#include "solver/StaticData.hpp"
#include "storage/PoolSet.hpp"

namespace ESR {

template <class Archive>
void transfer(Archive& archive, Recovery& recovery) {
  archive(recovery.failedRanks, recovery.iteration, recovery.resumedAt, recovery.method,
          recovery.seconds);
}

}  // namespace ESR

namespace ESR::ESR_INSTANCE {

// What all ranks know of a solve, and tell a drafted spare.
struct SolveHistory {
  Settings settings;
  RowSpan rowSpan;
  bool matrixFree = false;
  bool matrixIsCopy = false;  // of another kind of RowMatrix
  bool sparesKnowDirectory = true;
  PreconditionerRecipe preconditioner;
  Signature signature;  // only for a callback's or a pool's sake
  PoolHistory pools;
  int jobEpoch = 0;  // when those were begun; their epoch rises with it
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

  auto fields() {
    return std::tie(settings, rowSpan, preconditioner, signature, pools, jobEpoch, resumedFrom,
                    initialResidual, ranksStart, period, lossesAccountedFor, repeatedIterations,
                    recoveries, matrixFree, lanczos, corruptions, magnification,
                    sparesKnowDirectory, matrixIsCopy);
  }
};

// A recovery builds a new SolveState beside the old one, which it only reads. The old one goes when
// all have agreed that the new one is protected, so a failure in between starts from it again.
struct SolveState {
  SolveState(const Job& job, const Request& request, SolveHistory known, const Equations& equations,
             Preconditioner preconditioner)
      : history(std::move(known)),
        system(job, *request.method, history.settings, equations, std::move(preconditioner),
               request.callbacks),
        state(system.newState()) {}

  // Collective. Stored ones of a RowMatrix were taken from its products alone.
  Signature signature() {
    OperatorProduct products(system.op);
    return Signature::of(system, history.matrixIsCopy ? products : system.product,
                         history.magnification);
  }

  SolveHistory history;
  System system;
  State state;
  std::optional<Generations> generations;  // none if unprotected
  Geometry geometry;                       // of multigrid, where a recovery has moved it
  bool preconditionerLost = false;         // so that Jacobi stands in for it
};

}  // namespace ESR::ESR_INSTANCE
