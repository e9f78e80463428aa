// "ESR Fixed Point" beside its stock twin.
#include <BelosESRFixedPointSolMgr.hpp>
#include <BelosFixedPointSolMgr.hpp>

#include "MethodFixture.hpp"

namespace ESR::Test {
namespace {

using FixedPointSolver = MethodFixture<Belos::ESRFixedPointSolMgr>;

TEST_F(FixedPointSolver, HasTheIteratesOfStockBelosAsJacobiGaussSeidelAndSor) {
  const auto relaxation = [&](double damping) {
    PreconditionerSpec spec = PreconditionerSpec::jacobi();
    spec.parameters.set("relaxation: type", "Gauss-Seidel")
        .set("relaxation: damping factor", damping);
    return buildIfpack2(spec, matrix, MPI_COMM_WORLD);
  };
  list->set("Convergence Tolerance", 1e-3).set("Maximum Iterations", 60);
  for (const auto& [left, right] : {std::pair{jacobi, none},
                                    {none, relaxation(1)},
                                    {relaxation(1.1), none},
                                    {inverse, jacobi}}) {
    const auto stock = problemWith(matrix, 1, left, right);
    Belos::FixedPointSolMgr<Scalar, MultiVector, Operator> twin(stock,
                                                                Teuchos::parameterList(*list));
    const auto ours = problemWith(matrix, 1, left, right);
    EXPECT_EQ(solve(ours), twin.solve());
    EXPECT_EQ(solver.getNumIters(), twin.getNumIters());
    EXPECT_NEAR(solver.achievedTol() / twin.achievedTol(), 1, 1e-9);
    EXPECT_LT(distance(*ours, *stock), 1e-11);
  }
}

TEST_F(FixedPointSolver, DivergenceEndsWithItsReason) {
  try {
    EXPECT_EQ(solve(problemWith(convection(100))), Belos::Unconverged);
  } catch (const Belos::StatusTestError&) {  // NOLINT(bugprone-empty-catch): before Trilinos 16
  }
  EXPECT_EQ(reason(), "not a number");
}

}  // namespace
}  // namespace ESR::Test
