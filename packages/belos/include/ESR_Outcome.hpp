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
using LinearProblem = BasicLinearProblem<Scalar>;

/// The end of a solve.
struct Outcome : Report {
  /// If true, the caller's communicator is revoked and the caller's X lacks the dead ranks' rows.
  bool communicatorChanged = false;
  /// A, X and B on the communicator that the solve ended on, and after a failure the rebuilt
  /// preconditioner too. Call its setProblem() before solving it again.
  Teuchos::RCP<LinearProblem> problem;
};

namespace Details {

template <class SC, class LO, class GO, class NO>
struct OutcomeOf : Report {
  bool communicatorChanged = false;
  Teuchos::RCP<BasicLinearProblem<SC, LO, GO, NO>> problem;
};

template <class SC, class LO, class GO, class NO>
class CommunicatorChangedOf : public Error {
 public:
  using Outcome = Choose<ESR::Outcome, OutcomeOf, SC, LO, GO, NO>;

  CommunicatorChangedOf(const std::string& what, Outcome outcome)
      : Error(what), outcome_(std::make_shared<Outcome>(std::move(outcome))) {}
  const Outcome& outcome() const { return *outcome_; }

 private:
  std::shared_ptr<const Outcome> outcome_;
};

}  // namespace Details

/// The solve has finished, but on fewer ranks, and its caller did not say that it can handle that.
/// Its outcome() has the solution.
class CommunicatorChanged
    : public Details::CommunicatorChangedOf<Scalar, LocalOrdinal, GlobalOrdinal, Map::node_type> {
 public:
  using CommunicatorChangedOf::CommunicatorChangedOf;
};

template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
using BasicOutcome = Details::Choose<Outcome, Details::OutcomeOf, SC, LO, GO, NO>;
template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
using BasicCommunicatorChanged =
    Details::Choose<CommunicatorChanged, Details::CommunicatorChangedOf, SC, LO, GO, NO>;

}  // namespace ESR
