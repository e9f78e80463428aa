// Re-forms the lost rows of r and x from what was saved: Algorithm 5 of Fridman et al., "Recovery
// of Distributed Iterative Solvers for Linear Systems Using Non-Volatile RAM".
#pragma once

#include "LocalSolve.hpp"
#include "solver/System.hpp"

namespace ESR {

// All are collective.
class Reform {
 public:
  Reform(System& system, State& state, LocalSolve local)
      : system_(system), state_(state), local_(std::move(local)) {}

  // z_f = p_f − β p_previous,f, then P_ff r_f = z_f − P_fs r_s. Overwrites `previousP`, and
  // returns whether it succeeded.
  bool residual(const Columns& previousP);
  // A_ff x_f = b_f − r_f − A_fs x_s. Returns whether it succeeded.
  bool solution();
  // A_ff x_f = b_f − A_fs x_s: of all x_f, the one whose error has the least energy.
  void interpolate();

 private:
  bool solveForX(const Columns& w);

  System& system_;
  State& state_;
  LocalSolve local_;
};

}  // namespace ESR
