#include <ESR_Stratimikos.hpp>
#include <Stratimikos_DefaultLinearSolverBuilder.hpp>
#include <Thyra_LinearOpWithSolveFactoryHelpers.hpp>
#include <Thyra_TpetraThyraWrappers.hpp>

#include <Thyra_DefaultAddedLinearOp.hpp>
#include <Thyra_DefaultBlockedLinearOp.hpp>
#include <Thyra_DefaultPreconditioner.hpp>
#include <Thyra_DefaultScaledAdjointLinearOp.hpp>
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

  // For a random x. Returns the relative error.
  double errorWith(const Teuchos::RCP<const Thyra::LinearOpBase<double>>& op) {
    solver = Thyra::linearOpWithSolve(*Thyra::createLinearSolveStrategy(builder), op);
    const auto exact = Thyra::createMembers(op->domain(), 2);
    const auto x = Thyra::createMembers(op->domain(), 2);
    const auto b = Thyra::createMembers(op->range(), 2);
    Thyra::randomize(1.0, 2.0, exact.ptr());
    x->assign(0.0);
    op->apply(Thyra::NOTRANS, *exact, b.ptr(), 1, 0);
    EXPECT_EQ(solver->solve(Thyra::NOTRANS, *b, x.ptr()).solveStatus,
              Thyra::SOLVE_STATUS_CONVERGED);
    x->update(-1, *exact);
    return std::max(x->col(0)->norm_inf(), x->col(1)->norm_inf());
  }

  Teuchos::RCP<const Thyra::LinearOpBase<double>> thyraMatrix() const {
    return Thyra::createConstLinearOp(Teuchos::RCP<const Operator>(grid.matrix(map)));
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

TEST_F(Stratimikos, AnyOperatorIsSolved) {
  const auto matrix = thyraMatrix();
  const auto half = Thyra::scale(0.5, matrix);
  EXPECT_LT(errorWith(Thyra::add(matrix, half)), 1e-6);
  EXPECT_LT(errorWith(Thyra::block2x2(matrix, half, half, matrix)), 1e-6);
  EXPECT_LT(errorWith(Thyra::adjoint(half)), 1e-6);
  EXPECT_GT(lastOutcome(solver).redundantBytes, 0);
}

TEST_F(KillStratimikos, AScaledMatrixIsProtected) {
  solver = Thyra::linearOpWithSolve(*Thyra::createLinearSolveStrategy(builder),
                                    Thyra::scale(4.0, thyraMatrix()));
  addObserver(*solver, std::make_shared<Killer>(1, 20));
  EXPECT_EQ(solve().solveStatus, Thyra::SOLVE_STATUS_CONVERGED);
  const auto x = lastOutcome(solver).problem->getLHS();
  x->scale(4);
  EXPECT_LT(largestError(*x), 1e-7);
}

TEST_F(KillStratimikos, TheOutcomeComesThroughThyra) {
  if (worldRank() == 0) preconditioner->applicationsLeft = 25;
  EXPECT_EQ(solve().solveStatus, Thyra::SOLVE_STATUS_CONVERGED);
  EXPECT_EQ(lastOutcome(solver).ranksEnd, 3);
  EXPECT_LT(largestError(*lastOutcome(solver).problem->getLHS()), 1e-7);
}

}  // namespace
}  // namespace ESR::Test
