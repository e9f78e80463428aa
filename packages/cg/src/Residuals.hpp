// Norms and true residuals, outside the hot loop. All are collective.
#pragma once

#include "System.hpp"

namespace ESR {

PerColumn dots(const System& system, const Columns& a, const Columns& b);
PerColumn norms(const System& system, const Columns& vectors);

// r = b − A x
void computeResidual(System& system, const Columns& x, const Columns& r);

// The largest ‖b − A x‖ / ‖b‖ of all columns, with 1 for ‖b‖ = 0.
double trueRelativeResidual(System& system, const Columns& x);

// Whether r is b − A x, as nearly as the tolerance needs or rounding allows.
bool residualMatches(System& system, const State& state, double tolerance,
                     const PerColumn& initial);

// Whether pᵀr = ρ, as the recurrence keeps it. A stale p passes every other test.
bool directionMatches(const System& system, const State& state, double relative = 1e-8);

// Whether p is orthogonal to the A p before it.
bool directionIsConjugate(System& system, const State& state);

// Whether r has the norm that the scalars give it.
bool normMatches(const System& system, const State& state);

// Whether rᵀP r is still ρ. If it is not, a rebuilt preconditioner is another operator.
bool preconditionerMatches(System& system, const State& state);

}  // namespace ESR
