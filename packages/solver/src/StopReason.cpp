#include <array>

#include "ESR_Report.hpp"

namespace ESR {

const char* nameOf(StopReason reason) {
  static constexpr std::array names{
      "converged",        "maximum iterations", "not positive definite", "not a number",
      "stop requested",   "breakdown",          "maximum restarts",      "stagnation",
      "loss of accuracy", "happy breakdown"};
  return names.at(static_cast<std::size_t>(reason));
}

}  // namespace ESR
