#include "ESR_Observer.hpp"

#include <array>

namespace ESR {

const char* nameOf(Step step) {
  static constexpr std::array names{
      "standby", "set-up",  "protect", "revoke", "agree", "shrink",        "regroup", "select",
      "assign",  "rebuild", "fetch",   "reform", "check", "protect-again", "commit",  "finish"};
  static_assert(names.size() == static_cast<std::size_t>(Step::Finish) + 1);
  return names.at(static_cast<std::size_t>(step));
}

const char* nameOf(RecoveryMethod method) {
  static constexpr std::array names{"exact", "restart", "interpolated"};
  return names.at(static_cast<std::size_t>(method));
}

}  // namespace ESR
