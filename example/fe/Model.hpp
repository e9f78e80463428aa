// The physics of the fe example, which knows nothing of failures.
//
// ∂u/∂t + w·∇u = ∇·(k ∇u) + f with u = 0 round the edge, by bilinear elements and backward Euler.
// k = (1 + u²) / (1 + d), and the damage d at each Gauss point grows by u² in time.
#pragma once

#include <BelosLinearProblem.hpp>
#include <BelosTpetraAdapter.hpp>
#include <Tpetra_FECrsGraph.hpp>

#include "Mesh.hpp"

using Operator = Tpetra::Operator<double>;
using Problem = Belos::LinearProblem<double, MultiVector, Operator>;

// All methods are collective.
class Model {
 public:
  // At the start of a step.
  explicit Model(State& state);

  // Newton's system at the current u.
  Teuchos::RCP<Problem> linearise() const;
  // Adds its solution, and returns whether that was the last that this step needs.
  bool improve(const Problem& solved);
  void finishStep();
  // Each node's u, in the order of their numbers.
  void write(const std::string& path) const;

 private:
  template <class Visit>
  void forEachElement(Visit visit) const;

  State& state_;
  Teuchos::RCP<const Map> withGhosts_;
  Tpetra::Import<> import_;
  Teuchos::RCP<Tpetra::FECrsGraph<>> graph_;
  MultiVector coordinates_;  // these two with ghosts
  Vector before_;
};
