#pragma once

#include <BelosLinearProblem.hpp>
#include <BelosTpetraAdapter.hpp>

#include "ESR_Errors.hpp"
#include "ESR_Report.hpp"
#include "ESR_TpetraTypes.hpp"

namespace ESR {

using LinearProblem = Belos::LinearProblem<Scalar, MultiVector, Operator>;

/// The end of a solve.
struct Outcome : Report {
  /// If true, the caller's communicator is revoked and the caller's X lacks the dead ranks' rows.
  bool communicatorChanged = false;
  /// A, X and B on the communicator that the solve ended on, and after a failure the rebuilt
  /// preconditioner too. Call its setProblem() before solving it again.
  Teuchos::RCP<LinearProblem> problem;
};

/// The solve has finished, but on fewer ranks, and its caller did not say that it can handle that.
class CommunicatorChanged : public Error {
 public:
  CommunicatorChanged(const std::string& what, Outcome outcome)
      : Error(what), outcome_(std::make_shared<Outcome>(std::move(outcome))) {}
  const Outcome& outcome() const { return *outcome_; }

 private:
  std::shared_ptr<const Outcome> outcome_;
};

}  // namespace ESR
