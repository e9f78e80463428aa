#pragma once

#include <exception>
#include <string>

namespace ESR {
class Context;
}

namespace ESR::Details {

// What a Context needs of the solvers that use it.
class ContextSolver {
 public:
  virtual ~ContextSolver() = default;
  // On a drafted spare: takes part in the rest of the solve that the other ranks are in.
  // Returns what their solve() throws.
  virtual std::exception_ptr join() = 0;
  virtual void forgetOutcome() = 0;
  virtual const std::string& poolDirectory() const = 0;
};

// A solver that is made inside run() is unknown to the spares. Its activity, from this number on,
// tells what kind of solver must stand in for it.
constexpr int firstStandInActivity = 1 << 30;
// Set by the package that has the solvers. Does what join() does.
extern std::exception_ptr (*joinWithStandIn)(Context& context, int activity);

}  // namespace ESR::Details
