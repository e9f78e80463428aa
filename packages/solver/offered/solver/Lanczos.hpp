// A symmetric method's coefficients form a tridiagonal matrix whose extreme eigenvalues approach
// those of P A.
#pragma once

#include <vector>

namespace ESR {

struct Lanczos {
  struct Step {
    int iteration;  // that it led to
    double alpha;
    double beta;
  };
  std::vector<Step> steps;

  // After a restart, the steps to come form a block of their own.
  void rollBack(int iteration, bool restart);
  // -1 without any step.
  double conditionNumber() const;
  auto fields() { return std::tie(steps); }
};

}  // namespace ESR
