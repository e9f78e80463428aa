// The work of a solve that came through a failure but never returned, kept for when the application
// comes to the same system again.
#pragma once

#include <optional>

#include "linalg/Columns.hpp"
#include "linalg/Instance.hpp"

namespace ESR::ESR_INSTANCE {

struct SolveState;

class RescuedSolution {
 public:
  void keep(int epoch, const Map& map, OwnedColumns x);
  // Collective. A solve that is about to begin does so from that x, if it is a far better guess.
  // The steps that lead to a system are repeated on other ranks, so it is seldom the very same.
  void offerTo(SolveState& solve);
  void forget() { kept_.reset(); }

 private:
  // Apart from any communicator, as that is about to be revoked.
  struct Kept {
    int epoch;
    std::vector<GlobalOrdinal> rows;
    OwnedColumns x;
    // Once so many have been repeated, one more makes little difference.
    int solvesLeft = 100;
  };

  std::optional<Kept> kept_;
};

}  // namespace ESR::ESR_INSTANCE
