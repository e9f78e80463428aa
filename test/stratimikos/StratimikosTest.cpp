#include <ESR_Stratimikos.hpp>
#include <Stratimikos_DefaultLinearSolverBuilder.hpp>
#include <Thyra_LinearOpWithSolveFactoryHelpers.hpp>
#include <Thyra_TpetraThyraWrappers.hpp>

#include <Thyra_DefaultPreconditioner.hpp>
#include "belos/Fixture.hpp"

namespace ESR::Test {
namespace {

class Stratimikos : public testing::Test {
 protected:
  Stratimikos() {
    registerSolver(builder);
    const auto list = Teuchos::parameterList();
    list->set("Linear Solver Type", "ESR PCG").set("Preconditioner Type", "None");
    list->sublist("Linear Solver Types")
        .sublist("ESR PCG")
        .set("Convergence Tolerance", 1e-10)
        .sublist("Resilience")
        .set("Continue After Failure", true);
    builder.setParameterList(list);
    const auto strategy = Thyra::createLinearSolveStrategy(builder);
    solver = strategy->createOp();
    const auto wrap = [](const Teuchos::RCP<const Operator>& op) {
      return Thyra::createConstLinearOp(op);
    };
    Thyra::initializePreconditionedOp<double>(*strategy, wrap(grid.matrix(map)),
                                              Thyra::unspecifiedPrec<double>(wrap(preconditioner)),
                                              solver.ptr());
  }

  Thyra::SolveStatus<double> solve(const Thyra::SolveCriteria<double>* criteria = nullptr) const {
    const auto x = Thyra::createMultiVector(Teuchos::rcp(new MultiVector(map, 1)));
    return solver->solve(Thyra::NOTRANS, *Thyra::createMultiVector(grid.rhs(map)), x.ptr(),
                         Teuchos::ptr(criteria));
  }

  Grid grid;
  Teuchos::RCP<const Map> map = grid.map(worldComm(), Distribution::Contiguous);
  Teuchos::RCP<Opaque> preconditioner = Teuchos::rcp(new Opaque(approximateInverse(grid, map)));
  ::Stratimikos::DefaultLinearSolverBuilder builder;
  Teuchos::RCP<Thyra::LinearOpWithSolveBase<double>> solver;
};

using KillStratimikos = Stratimikos;

TEST_F(Stratimikos, SolveCriteriaHoldForOneSolve) {
  const Thyra::SolveCriteria<double> loose(
      {Thyra::SOLVE_MEASURE_NORM_RESIDUAL, Thyra::SOLVE_MEASURE_NORM_RHS}, 1e-3);
  EXPECT_THAT(solve(&loose).achievedTol, testing::AllOf(testing::Le(1e-3), testing::Gt(1e-5)));
  EXPECT_EQ(solve().solveStatus, Thyra::SOLVE_STATUS_CONVERGED);
  EXPECT_LE(lastOutcome(solver).trueRelativeResidual, 1e-10);
  EXPECT_LT(preconditioner->applicationsLeft, -10);
}

TEST_F(Stratimikos, EachSolverIsAStrategyAndOnlyASymmetricOneSolvesWithTheTranspose) {
  for (const std::string& name : solverNames()) {
    const auto list = Teuchos::parameterList();
    list->set("Linear Solver Type", name).set("Preconditioner Type", "None");
    Teuchos::ParameterList& own = list->sublist("Linear Solver Types").sublist(name);
    own.set("Maximum Iterations", 100000).sublist("Preconditioner").set("Type", "RELAXATION");
    builder.setParameterList(list);
    const Teuchos::RCP<const Operator> matrix = grid.matrix(map);
    solver = Thyra::linearOpWithSolve(*Thyra::createLinearSolveStrategy(builder),
                                      Thyra::createConstLinearOp(matrix));
    EXPECT_EQ(solve().message, name + ": converged");
    EXPECT_EQ(solver->solveSupports(Thyra::TRANS), name == "ESR PCG" || name == "ESR MINRES");
  }
}

TEST_F(KillStratimikos, TheOutcomeComesThroughThyra) {
  if (worldRank() == 0) preconditioner->applicationsLeft = 25;
  EXPECT_EQ(solve().solveStatus, Thyra::SOLVE_STATUS_CONVERGED);
  EXPECT_EQ(lastOutcome(solver).ranksEnd, 3);
  EXPECT_LT(largestError(*lastOutcome(solver).problem->getLHS()), 1e-7);
}

}  // namespace
}  // namespace ESR::Test
