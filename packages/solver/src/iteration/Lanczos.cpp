#include "solver/Lanczos.hpp"

#include <Teuchos_LAPACK.hpp>
#include <cmath>

namespace ESR {

void Lanczos::rollBack(int iteration, bool restart) {
  while (!steps.empty() && steps.back().iteration > iteration) steps.pop_back();
  if (restart && !steps.empty()) steps.back().beta = 0;
}

double Lanczos::conditionNumber() const {
  if (steps.empty()) return -1;
  std::vector<double> diagonal;
  std::vector<double> beside;
  double carried = 0;
  for (const Step& step : steps) {
    diagonal.push_back(1 / step.alpha + carried);
    beside.push_back(std::sqrt(step.beta) / step.alpha);
    carried = step.beta / step.alpha;
  }
  int info = 0;
  double unused = 0;
  Teuchos::LAPACK<int, double>().STEQR('N', static_cast<int>(steps.size()), diagonal.data(),
                                       beside.data(), &unused, 1, &unused, &info);
  return info == 0 ? diagonal.back() / diagonal.front() : -1;
}

}  // namespace ESR
