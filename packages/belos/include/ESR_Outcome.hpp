#pragma once

#include <BelosLinearProblem.hpp>
#include <BelosTpetraAdapter.hpp>

#include "ESR_Errors.hpp"
#include "ESR_Report.hpp"
#include "ESR_TpetraTypes.hpp"

namespace ESR {

template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
using BasicLinearProblem =
    Belos::LinearProblem<SC, Tpetra::MultiVector<SC, LO, GO, NO>, Tpetra::Operator<SC, LO, GO, NO>>;

/// The end of a solve.
template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
struct BasicOutcome : Report {
  /// If true, the caller's communicator is revoked and the caller's X lacks the dead ranks' rows.
  bool communicatorChanged = false;
  /// A, X and B on the communicator that the solve ended on, and after a failure the rebuilt
  /// preconditioner too. Call its setProblem() before solving it again.
  Teuchos::RCP<BasicLinearProblem<SC, LO, GO, NO>> problem;
};

/// The solve has finished, but on fewer ranks, and its caller did not say that it can handle that.
template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
class BasicCommunicatorChanged : public Error {
 public:
  using Outcome = BasicOutcome<SC, LO, GO, NO>;

  BasicCommunicatorChanged(const std::string& what, Outcome outcome)
      : Error(what), outcome_(std::make_shared<Outcome>(std::move(outcome))) {}
  const Outcome& outcome() const { return *outcome_; }

 private:
  std::shared_ptr<const Outcome> outcome_;
};

using LinearProblem = BasicLinearProblem<Scalar>;
using Outcome = BasicOutcome<Scalar>;
using CommunicatorChanged = BasicCommunicatorChanged<Scalar>;

}  // namespace ESR
