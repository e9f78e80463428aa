// The work of a solve that came through a failure but never returned, kept for when the application
// comes to the same system again.
#pragma once

#include <optional>

#include "ESR_TpetraTypes.hpp"
#include "solver/Signature.hpp"

namespace ESR {

class Job;
struct SolveState;

class RescuedSolution {
 public:
  // Collective.
  void keep(const Job& job, SolveState& solve, OwnedColumns x);
  // Collective. If a solve that is about to begin has that system, it begins from that x.
  void offerTo(SolveState& solve);
  void forget() { kept_.reset(); }

 private:
  // Apart from any communicator, as that is about to be revoked.
  struct Kept {
    int epoch;
    Signature signature;
    std::vector<GlobalOrdinal> rows;
    OwnedColumns x;
    // Once so many have been repeated, one more makes little difference.
    int solvesLeft = 100;
  };

  std::optional<Kept> kept_;
};

}  // namespace ESR
