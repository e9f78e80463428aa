#include <BelosPseudoBlockCGSolMgr.hpp>
#include <BelosSolverFactory.hpp>

#include "Fixture.hpp"
#include "comm/Collectives.hpp"
#include "comm/Ulfm.hpp"
#include "solver/Ifpack2.hpp"
#include "solver/MueLu.hpp"

namespace ESR::Test {
namespace {

using Stock = Belos::PseudoBlockCGSolMgr<Scalar, MultiVector, Operator>;

class SolverTest : public testing::Test {
 protected:
  // Solves from the same X with both solvers.
  void expectSameAsStock() {
    const MultiVector guess(*problem->getLHS(), Teuchos::Copy);
    problem->setProblem();
    Stock stock(problem, Teuchos::parameterList(*list));
    const Belos::ReturnType expected = stock.solve();
    problem->getLHS()->assign(guess);
    problem->setProblem();
    SolMgr solver(problem, list);
    EXPECT_EQ(solver.solve(), expected);
    EXPECT_NEAR(solver.getNumIters(), stock.getNumIters(), 0.01 * stock.getNumIters() + 1);
    EXPECT_EQ(solver.achievedTol() <= 1e-10, expected == Belos::Converged);
    EXPECT_EQ(lastOutcome(solver).problem, problem);
  }

  testing::AssertionResult refuses(const std::string& text) {
    return throwsWith<InvalidInput>(text, [&] { SolMgr(problem, list).solve(); });
  }

  Teuchos::RCP<const Operator> ifpack2(const std::string& type) const {
    return buildIfpack2({type, {}}, matrixIn(*problem), MPI_COMM_WORLD);
  }

  Grid grid{24, 1, 3};
  Teuchos::RCP<const Map> map = grid.map(worldComm(), Distribution::Contiguous);
  Teuchos::RCP<LinearProblem> problem = problemOf(grid, map);
  Teuchos::RCP<Teuchos::ParameterList> list = tightList();
};

TEST_F(SolverTest, TheFactoryFindsItByNameInAnyCase) {
  registerSolver();
  registerSolver();
  Belos::SolverFactory<Scalar, MultiVector, Operator> factory;
  const auto names = factory.supportedSolverNames();
  EXPECT_EQ(std::count(names.begin(), names.end(), "ESR PCG"), 1);
  const auto solver = factory.create("esr pcg", list);
  solver->setProblem(problem);
  EXPECT_EQ(solver->solve(), Belos::Converged);
  EXPECT_LE(lastOutcome(solver).trueRelativeResidual, 1e-10);
  EXPECT_LT(largestError(*problem->getLHS()), 1e-7);
  EXPECT_THROW(lastOutcome(factory.create("CG", list)), InvalidInput);
}

TEST_F(SolverTest, MatchesStockOnAnyMapWithSeveralColumns) {
  for (const auto distribution :
       {Distribution::Contiguous, Distribution::Scattered, Distribution::FirstRankEmpty}) {
    problem = problemOf(grid, grid.map(worldComm(), distribution), 3);
    expectSameAsStock();
    EXPECT_LT(largestError(*problem->getLHS()), 1e-7);
  }
}

TEST_F(SolverTest, TheRowMapMayDifferFromTheDomainMap) {
  const auto rows = grid.map(worldComm(), Distribution::Scattered);
  problem =
      problemOf(matrixOf(rows, [&](GlobalOrdinal id) { return grid.row(id); }, map), grid.rhs(map));
  expectSameAsStock();
  EXPECT_LT(largestError(*problem->getLHS()), 1e-7);
}

TEST_F(SolverTest, MatchesStockWithThePreconditionerOnEitherSide) {
  for (const auto& op : {ifpack2("RELAXATION"), ifpack2("RILUK"), ifpack2("CHEBYSHEV"),
                         Teuchos::RCP<const Operator>(approximateInverse(grid, map))}) {
    for (const bool left : {true, false}) {
      problem = problemOf(grid, map);
      left ? problem->setLeftPrec(op) : problem->setRightPrec(op);
      expectSameAsStock();
    }
  }
  problem->getLHS()->putScalar(0);
  problem->setLeftPrec(ifpack2("RELAXATION"));
  problem->setRightPrec(problem->getLeftPrec());
  expectSameAsStock();
}

TEST_F(SolverTest, MatchesStockUnderEachScalingWithALargeGuess) {
  problem->setLeftPrec(ifpack2("RELAXATION"));
  for (const char* scaling : {"Norm of Initial Residual", "Norm of Preconditioned Initial Residual",
                              "Norm of RHS", "None"}) {
    problem->getLHS()->putScalar(1e3);
    list->set("Implicit Residual Scaling", scaling);
    expectSameAsStock();
  }
}

TEST_F(SolverTest, MatchesStockWhenThereIsNothingToDoOrNoTimeToDoIt) {
  list->set("Maximum Iterations", 7);
  expectSameAsStock();
  problem = problemOf(grid.matrix(map), Teuchos::rcp(new MultiVector(map, 1)));
  expectSameAsStock();
}

TEST_F(SolverTest, MatchesStockWithAZeroColumnAndWithoutAMatrix) {
  const auto b = grid.rhs(map, 3);
  b->getVectorNonConst(1)->putScalar(0);
  problem = problemOf(grid.matrix(map), b);
  expectSameAsStock();
  problem = problemOf(Teuchos::rcp(new Opaque(grid.matrix(map))), b);
  expectSameAsStock();
  list->sublist("Preconditioner").set("Type", "RELAXATION");
  EXPECT_TRUE(refuses("needs a Tpetra::CrsMatrix"));
}

TEST_F(SolverTest, MatchesStockWithThePreconditionerSetAfterSetProblem) {
  problem->setLeftPrec(ifpack2("RILUK"));
  SolMgr solver(problem, list);
  solver.solve();
  problem->getLHS()->putScalar(0);
  problem->setProblem();
  Stock stock(problem, Teuchos::parameterList(*list));
  stock.solve();
  EXPECT_NEAR(solver.getNumIters(), stock.getNumIters(), 1);
}

TEST_F(SolverTest, EstimatesTheConditionAndPrintsIterationsAsStockDoes) {
  const auto linesOf = [&](auto& solver) {
    const auto output = Teuchos::rcp(new std::stringstream);
    problem = problemOf(grid, map);
    list->set("Estimate Condition Number", true)
        .set("Verbosity", Belos::StatusTestDetails)
        .set("Output Style", Belos::Brief)
        .set("Output Frequency", 10)
        .set("Output Stream", Teuchos::RCP<std::ostream>(output));
    solver.setParameters(Teuchos::parameterList(*list));
    solver.setProblem(problem);
    solver.solve();
    std::vector<std::string> lines;
    for (std::string line; lines.size() < 3 && std::getline(*output, line);) {
      if (line.rfind("Iter", 0) == 0) lines.push_back(line);
    }
    return lines;
  };
  SolMgr solver;
  Stock stock;
  const std::vector<std::string> lines = linesOf(solver);
  EXPECT_EQ(lines, linesOf(stock));
  EXPECT_EQ(lines.size(), worldRank() == 0 ? 3U : 0U);
  EXPECT_NEAR(solver.getConditionEstimate() / stock.getConditionEstimate(), 1, 0.01);
  EXPECT_GT(solver.getTimers()[0]->numCalls(), 0);
  EXPECT_EQ(solver.clone()->getCurrentParameters()->get<double>("Convergence Tolerance"), 1e-8);
}

TEST_F(SolverTest, TakesTheListOfEitherStockCG) {
  for (const char* name : {"Block CG", "Pseudo Block CG"}) {
    const auto stock = Belos::SolverFactory<Scalar, MultiVector, Operator>().create(
        name, Teuchos::parameterList());
    EXPECT_EQ(
        SolMgr(problemOf(grid, map), Teuchos::parameterList(*stock->getValidParameters())).solve(),
        Belos::Converged);
  }
}

TEST_F(SolverTest, CopiesAgainOnlyWhatHasChangedAndServesAnotherSize) {
  if (worldSize() == 1 || !Ulfm::enabled()) GTEST_SKIP() << "needs copies";
  const auto matrix = grid.matrix(map);
  const auto b = grid.rhs(map);
  SolMgr solver(Teuchos::null, list);
  const auto bytesSaved = [&](const Teuchos::RCP<LinearProblem>& next) {
    solver.setProblem(next);
    EXPECT_EQ(solver.solve(), Belos::Converged);
    return solver.lastOutcome().staticBytesSaved;
  };
  const long long all = bytesSaved(problemOf(matrix, b));
  EXPECT_EQ(bytesSaved(problemOf(matrix, b)), 0);
  b->scale(2);
  const int headers = 200;
  EXPECT_NEAR(bytesSaved(problemOf(matrix, b)), grid.points() * sizeof(Scalar), headers);
  matrix->resumeFill();
  const GlobalOrdinal first = grid.id(0);
  const double more = 1;
  if (map->isNodeGlobalElement(first)) matrix->sumIntoGlobalValues(first, 1, &more, &first);
  matrix->fillComplete();
  // One rank's values, without their graph.
  const long long entries =
      map->isNodeGlobalElement(first) ? matrix->getLocalMatrixHost().nnz() : 0;
  EXPECT_NEAR(bytesSaved(problemOf(matrix, b)),
              sumOverRanks(MPI_COMM_WORLD, entries) * sizeof(Scalar), headers);

  const Grid larger{30};
  EXPECT_GT(bytesSaved(problemOf(larger, larger.map(worldComm(), Distribution::Scattered))), all);
  EXPECT_LT(largestError(*solver.getProblem().getLHS()), 1e-7);
}

TEST_F(SolverTest, MueLuWithABadListIsRefused) {
  Teuchos::ParameterList& multigrid =
      list->sublist("Preconditioner").set("Type", "MueLu").sublist("Parameters");
  multigrid.set("no such thing", 1);
  EXPECT_TRUE(refuses("MueLu"));
  if (!hasMueLu()) return;
  multigrid.remove("no such thing");
  multigrid.set("repartition: enable", true);
  EXPECT_TRUE(refuses("needs Coordinates"));
  multigrid.set("repartition: enable", false);
  const Grid gapless;
  problem = problemOf(gapless, gapless.map(worldComm(), Distribution::Contiguous));
  EXPECT_EQ(SolMgr(problem, list).solve(), Belos::Converged);
}

TEST_F(SolverTest, AnIndefiniteMatrixThrowsOnAllRanksAndLeavesTheReason) {
  problem = problemOf(matrixOf(map,
                               [&](GlobalOrdinal id) {
                                 Row row = grid.row(id);
                                 row[id] -= 0.5;
                                 return row;
                               }),
                      grid.rhs(map));
  SolMgr solver(problem, list);
  EXPECT_THROW(solver.solve(), Belos::CGIterateFailure);
  EXPECT_EQ(solver.lastOutcome().reason, StopReason::NotPositiveDefinite);
}

TEST_F(SolverTest, NotANumberIsANamedReasonAndNoFailure) {
  problem = problemOf(grid.matrix(map), vectorsOf(map, 1, [&](GlobalOrdinal id, int) {
                        return id == grid.id(5) ? std::nan("") : 1.0;
                      }));
  SolMgr solver(problem, list);
  const auto throws = [](SolverManager& manager) {
    try {
      EXPECT_EQ(manager.solve(), Belos::Unconverged);
    } catch (const Belos::StatusTestError&) {
      return true;
    }
    return false;
  };
  Stock stock(problem, Teuchos::parameterList(*list));
  const bool oursThrows = throws(solver);
  EXPECT_EQ(oursThrows, throws(stock));
  EXPECT_EQ(solver.lastOutcome().reason, StopReason::NotANumber);
  EXPECT_FALSE(solver.lastOutcome().communicatorChanged);
}

TEST_F(SolverTest, SetParametersChangesWhatItNamesAndNothingIfItIsRefused) {
  SolMgr solver(problem, list);
  const auto change = Teuchos::parameterList();
  change->sublist("Resilience").set("Period", 7);
  solver.setParameters(change);
  change->sublist("Resilience").set("Period", 9).set("Tolerated Failure", 2);
  EXPECT_TRUE(throwsWith<InvalidInput>("Did you mean \"Tolerated Failures\"",
                                       [&] { solver.setParameters(change); }));
  const auto current = solver.getCurrentParameters();
  EXPECT_EQ(current->get<double>("Convergence Tolerance"), 1e-10);
  EXPECT_EQ(current->sublist("Resilience").get<int>("Period"), 7);
  solver.setParameters(Teuchos::parameterList(*Stock().getValidParameters()));
  solver.setParameters(Teuchos::parameterList(*solver.getValidParameters()));
}

TEST_F(SolverTest, BadInputIsOneErrorOnAllRanksAndLeavesXAndTheCommunicator) {
  Teuchos::ParameterList& resilience = list->sublist("Resilience");
  resilience.set("Period", -1);
  EXPECT_TRUE(refuses("Resilience / Period\" must be at least 0"));
  if (worldSize() > 1) {
    resilience.set("Period", 1 + worldRank());
    EXPECT_TRUE(refuses("differ among the ranks"));
  }
  resilience.set("Period", 1).set("Spare Ranks", 1);
  EXPECT_TRUE(refuses("needs an ESR::Context"));
  resilience.set("Spare Ranks", 0).set("Row Block Size", 5);
  EXPECT_TRUE(refuses("no multiple of Row Block Size"));
  resilience.set("Row Block Size", 1).sublist("Recovery Solver").set("Type", "MAGIC");
  EXPECT_TRUE(refuses("cannot build \"MAGIC\""));
  resilience.remove("Recovery Solver");
  resilience.set("Protected State", "Directions");
  list->sublist("Preconditioner").set("Type", "RILUK");
  EXPECT_TRUE(refuses("Use Direction and Residual"));
  EXPECT_EQ(problem->getLHS()->getVector(0)->normInf(), 0);

  resilience.set("Protected State", "Auto");
  EXPECT_EQ(SolMgr(problem, list).solve(), Belos::Converged);
}

}  // namespace
}  // namespace ESR::Test
