#include "ESR_Report.hpp"

#include <array>

namespace ESR {

const char* nameOf(StopReason reason) {
  static constexpr std::array names{"converged", "maximum iterations", "not positive definite",
                                    "not a number", "stop requested"};
  return names.at(static_cast<std::size_t>(reason));
}

}  // namespace ESR
