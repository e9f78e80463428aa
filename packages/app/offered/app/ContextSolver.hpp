#pragma once

#include <exception>
#include <string>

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

}  // namespace ESR::Details
