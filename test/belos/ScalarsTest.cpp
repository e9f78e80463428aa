// The public templates, in each scalar that the build has.
#include <BelosSolverFactory.hpp>
#include <ESR_AugmentedSpMV.hpp>
#include <numeric>

#include "Fixture.hpp"
#include "ScalarSystems.hpp"
#include "comm/Collectives.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {
namespace {

struct MethodCase {
  const char* solver;
  const char* twin;
  Spectrum spectrum;
  bool jacobi;
  double share;  // by which rounding may change the iterations
  const char* state = "Auto";
};

const std::vector<MethodCase> methodCases{
    {"ESR PCG", "Pseudo Block CG", Spectrum::Definite, true, 0.03},
    {"ESR PCG", "Pseudo Block CG", Spectrum::Definite, true, 0.03, "Directions"},
    {"ESR GMRES", "Pseudo Block GMRES", Spectrum::Nonsymmetric, true, 0.03},
    {"ESR BiCGStab", "BiCGStab", Spectrum::Nonsymmetric, true, 0.3},
    {"ESR MINRES", "MINRES", Spectrum::Indefinite, false, 0.05},
    {"ESR Fixed Point", "Fixed Point", Spectrum::Nonsymmetric, true, 0.03}};

template <class SC>
class EachScalar : public testing::Test {
 protected:
  using Problem = BasicLinearProblem<SC>;
  using Magnitude = typename Teuchos::ScalarTraits<SC>::magnitudeType;
  static constexpr Magnitude tolerance = std::is_same_v<SC, float> ? 1e-5 : 1e-10;
  static constexpr double allowedError = 300 * tolerance;

  EachScalar() { resilience.set("Period", 5).set("Continue After Failure", true); }

  static Teuchos::RCP<Teuchos::ParameterList> stockList() {
    auto list = Teuchos::parameterList();
    list->set("Convergence Tolerance", tolerance).set("Maximum Iterations", 3000);
    return list;
  }

  static auto fromFactory(const std::string& name,
                          const Teuchos::RCP<Teuchos::ParameterList>& list) {
    registerSolver();
    if (name.find("GMRES") != std::string::npos)
      list->set("Num Blocks", 20).set("Maximum Restarts", 200);
    return Belos::SolverFactory<SC, Tpetra::MultiVector<SC>, Tpetra::Operator<SC>>().create(name,
                                                                                            list);
  }

  BasicOutcome<SC> solve(const std::string& name, const Teuchos::RCP<Problem>& problem,
                         const std::shared_ptr<Observer>& observer = std::make_shared<Observer>()) {
    const auto solver = fromFactory(name, Teuchos::parameterList(*list));
    dynamic_cast<BasicSolverBase<SC>&>(*solver).addObserver(observer);
    solver->setProblem(problem);
    solver->solve();
    return lastOutcome(solver);
  }

  void expectSolved(const ScalarSystem<SC>& system, const BasicOutcome<SC>& outcome) const {
    EXPECT_TRUE(outcome.converged) << nameOf(outcome.reason);
    EXPECT_LE(outcome.trueRelativeResidual, 2 * tolerance);
    EXPECT_LT(system.error(*outcome.problem->getLHS()), allowedError);
  }

  void usePools() {
    resilience.set("Policy", "Local NVRAM")
        .sublist("NVRAM")
        .set("Medium", "File")
        .set("Keep Pools", true)
        .set("Directory", broadcast(MPI_COMM_WORLD, 0, scratch.path));
  }

  Scratch scratch;
  Teuchos::RCP<Teuchos::ParameterList> list = stockList();
  Teuchos::ParameterList& resilience = list->sublist("Resilience");
};

template <class SC>
using KillEachScalar = EachScalar<SC>;

struct ScalarNames {
  template <class SC>
  static std::string GetName(int /*index*/) {
    return std::is_same_v<SC, double> ? "double" : std::is_same_v<SC, float> ? "float" : "complex";
  }
};

using CompiledScalars = testing::Types<
#if ESR_HAVE_FLOAT
    float,
#endif
#if ESR_HAVE_COMPLEX
    std::complex<double>,
#endif
    double>;
TYPED_TEST_SUITE(EachScalar, CompiledScalars, ScalarNames);
TYPED_TEST_SUITE(KillEachScalar, CompiledScalars, ScalarNames);

TYPED_TEST(EachScalar, EveryMethodEndsWhereItsTwinDoes) {
  this->resilience.set("Check Period", 7);
  for (const MethodCase& each : methodCases) {
    SCOPED_TRACE(each.solver);
    const ScalarSystem<TypeParam> system{each.spectrum, each.state == std::string("Auto") ? 1 : 2};
    const auto theirs = system.problem(worldComm(), each.jacobi);
    const auto twin = this->fromFactory(each.twin, this->stockList());
    twin->setProblem(theirs);
    EXPECT_EQ(twin->solve(), Belos::Converged);

    const auto outcome = this->solve(each.solver, system.problem(worldComm(), each.jacobi));
    this->expectSolved(system, outcome);
    EXPECT_THAT(outcome.corruptions, testing::IsEmpty());
    EXPECT_LE(outcome.iterations, (1 + each.share) * twin->getNumIters() + 1);
    // Belos 13.2's BiCGStab conjugates the wrong vector of its inner products, and needs far more.
    if (!system.complex || each.solver != std::string("ESR BiCGStab")) {
      EXPECT_GE(outcome.iterations, (1 - each.share) * twin->getNumIters() - 1);
    }
    EXPECT_LT(system.error(*outcome.problem->getLHS()), 10 * system.error(*theirs->getLHS()));
  }
}

TYPED_TEST(EachScalar, ListedPreconditionersSaveIterations) {
  const ScalarSystem<TypeParam> system{Spectrum::Definite, 2};
  const int without = this->solve("ESR PCG", system.problem(worldComm())).iterations;
  for (const std::string type : {"RELAXATION", "RILUK", "CHEBYSHEV"}) {
    if (type == "CHEBYSHEV" && system.complex) continue;  // which Ifpack2 refuses
    Teuchos::ParameterList& listed = this->list->sublist("Preconditioner").set("Type", type);
    if (type == "CHEBYSHEV")
      listed.sublist("Parameters")
          .set("chebyshev: degree", 3)
          .set("chebyshev: ratio eigenvalue", 20.0);
    for (const char* name : {"ESR PCG", "ESR GMRES", "ESR BiCGStab", "ESR MINRES"}) {
      SCOPED_TRACE(type + ", " + name);
      const auto outcome = this->solve(name, system.problem(worldComm()));
      this->expectSolved(system, outcome);
      EXPECT_LT(outcome.iterations, (type == "RELAXATION" ? 1.4 : 0.8) * without);
    }
    this->list->set("Pipelined", true);
    this->expectSolved(system, this->solve("ESR PCG", system.problem(worldComm())));
    this->list->remove("Pipelined");
  }
}

// The squares of these entries are beyond the scalar's range.
TYPED_TEST(EachScalar, TheUnitsMakeNoDifference) {
  const double huge = std::is_same_v<TypeParam, float> ? 0x1p100 : 0x1p700;
  for (const MethodCase& each : methodCases) {
    SCOPED_TRACE(each.solver);
    this->list->set("Implicit Residual Scaling", "Norm of RHS");
    // MINRES has vectors of the size of the preconditioned A's square.
    const double largeA = each.solver == std::string("ESR MINRES") ? 0x1p40 : 0x1p70;
    const ScalarSystem<TypeParam> plain{each.spectrum};
    const int iterations =
        this->solve(each.solver, plain.problem(worldComm(), each.jacobi)).iterations;
    for (const auto& [ofA, ofX] :
         {std::pair(1.0, huge), {1.0, 1 / huge}, {largeA, 1.0}, {1 / largeA, 1.0}}) {
      SCOPED_TRACE(testing::Message() << ofA << ", " << ofX);
      const ScalarSystem<TypeParam> system{each.spectrum, 1, ofA, ofX};
      const auto outcome = this->solve(each.solver, system.problem(worldComm(), each.jacobi));
      this->expectSolved(system, outcome);
      EXPECT_EQ(outcome.iterations, iterations);
    }
  }
}

TYPED_TEST(EachScalar, EveryMethodResumesFromPools) {
  for (const MethodCase& each : methodCases) {
    SCOPED_TRACE(each.solver);
    const ScalarSystem<TypeParam> system{each.spectrum, 2};
    const auto solve = [&](int limit, bool resume) {
      this->usePools();
      this->resilience.sublist("NVRAM").set("Resume", resume);
      this->list->set("Maximum Iterations", limit);
      return this->solve(each.solver, system.problem(worldComm(), each.jacobi));
    };
    const int whole = solve(3000, false).iterations;
    EXPECT_FALSE(solve(12, false).converged);
    const auto resumed = solve(3000, true);
    this->expectSolved(system, resumed);
    EXPECT_EQ(resumed.resumedFromIteration, 10);
    // A resume moves the restarts of GMRES, and the step at which the product changes its format.
    EXPECT_NEAR(resumed.iterations, whole,
                each.solver == std::string("ESR GMRES") ? 0.25 * whole : 0.01 * whole + 1);
  }
}

TYPED_TEST(EachScalar, PoolsOfAnotherScalarAreRefusedAndStay) {
  if (std::is_same_v<TypeParam, double>) GTEST_SKIP() << "needs a second scalar";
  this->usePools();
  this->list->set("Maximum Iterations", 12);
  const ScalarSystem<TypeParam> system;
  const auto solveInDouble = [&](const char* name) {
    const auto other = makeSolver(name);
    other->setParameters(this->list);
    other->setProblem(ScalarSystem<double>().problem(worldComm()));
    other->solve();
    return other->lastOutcome().resumedFromIteration;
  };
  for (const char* name : {"ESR PCG", "ESR BiCGStab"}) {
    this->solve(name, system.problem(worldComm()));
    for (const char* other : {name, "ESR GMRES"})
      EXPECT_TRUE(
          throwsWith<InvalidInput>("and this run has double", [&] { solveInDouble(other); }));
    EXPECT_EQ(this->solve(name, system.problem(worldComm())).resumedFromIteration, 10);
  }

  // Snapshots outlive the solve that is told to start afresh.
  Teuchos::ParameterList& nvram = this->resilience.sublist("NVRAM");
  nvram.set("Snapshot Directory", nvram.get<std::string>("Directory") + "/snapshots")
      .set("Snapshot Period", 5)
      .set("Snapshots Kept", 9)
      .set("Resume", false);
  this->list->set("Maximum Iterations", 22);
  this->solve("ESR PCG", system.problem(worldComm()));
  this->list->set("Maximum Iterations", 12);
  EXPECT_EQ(solveInDouble("ESR PCG"), std::nullopt);
  nvram.set("Resume", true);
  EXPECT_EQ(solveInDouble("ESR PCG"), 10);
}

TYPED_TEST(EachScalar, OnlyAContextOfTheSameScalarRestoresACommit) {
  this->usePools();
  const ScalarSystem<TypeParam> system{Spectrum::Definite, 2};
  const auto restores = [&](auto scalar, const auto& start, const auto& check) {
    Teuchos::RCP<Tpetra::MultiVector<decltype(scalar)>> x;
    BasicContext<decltype(scalar)> context(MPI_COMM_WORLD, this->resilience);
    context.keep("x", x);
    bool restored = false;
    context.run([&] {
      restored = context.restore();
      if (!restored) x = start(system.grid.map(context.comm(), Distribution::Scattered));
      check(*x);
    });
    return restored;
  };
  const auto start = [&](const auto& map) {
    return system.vectors(map, [&](GlobalOrdinal id, int c) { return system.solution(id, c); });
  };
  const auto check = [&](const auto& x) { EXPECT_EQ(system.error(x), 0); };
  EXPECT_FALSE(restores(TypeParam(), start, check));
  if constexpr (!std::is_same_v<TypeParam, double>) {
    EXPECT_TRUE(throwsWith<InvalidInput>("and this run has double", [&] {
      restores(
          0.0, [](const auto& map) { return vectorsOf(map, 1, exactSolution); },
          [](const auto& /*x*/) {});
    }));
  }
  EXPECT_TRUE(restores(TypeParam(), start, check));
}

TYPED_TEST(EachScalar, TheAugmentedProductKeepsCopies) {
  const ScalarSystem<TypeParam> system{Spectrum::Nonsymmetric};
  const auto problem = system.problem(worldComm());
  const auto rows = problem->getRHS()->getMap();
  std::vector<int> domains(worldSize());
  std::iota(domains.begin(), domains.end(), 0);
  const auto map = std::make_shared<BasicRedundancyMap<TypeParam>>(system.matrix(rows), domains, 1);
  const auto x =
      system.vectors(rows, [&](GlobalOrdinal id, int c) { return system.solution(id, c); });
  Buffer<TypeParam> copies;
  auto& image = *problem->getLHS();
  BasicAugmentedSpMV<TypeParam>(map).apply(*x, image, copies);
  image.update(-1, *problem->getRHS(), 1);
  EXPECT_LT(image.getVector(0)->normInf(), 50 * Teuchos::ScalarTraits<TypeParam>::eps());
  const std::vector<GlobalOrdinal> held = map->heldRows();
  ASSERT_EQ(copies.size(), held.size());
  for (std::size_t i = 0; i < held.size(); ++i) ASSERT_EQ(copies[i], system.solution(held[i], 0));
}

// Each case takes a rank.
TYPED_TEST(KillEachScalar, EveryMethodRecoversExactly) {
  Comm comm = worldComm();
  int victim = 0;
  for (const MethodCase& each : methodCases) {
    SCOPED_TRACE(testing::Message() << each.solver << ", " << each.state);
    this->resilience.set("Protected State", each.state);
    const ScalarSystem<TypeParam> system{each.spectrum, 2};
    const int iterations = this->solve(each.solver, system.problem(comm, each.jacobi)).iterations;
    const auto outcome = this->solve(each.solver, system.problem(comm, each.jacobi),
                                     std::make_shared<Killer>(victim++, 13));
    this->expectSolved(system, outcome);
    ASSERT_EQ(outcome.recoveries.size(), 1U);
    EXPECT_EQ(outcome.recoveries[0].method, RecoveryMethod::Exact);
    // GMRES re-forms its basis, and the others go back to a generation.
    EXPECT_GE(outcome.recoveries[0].resumedAt, 10);
    EXPECT_NEAR(outcome.iterations, iterations, each.share * iterations + 1);
    comm = outcome.problem->getLHS()->getMap()->getComm();
  }
}

TYPED_TEST(KillEachScalar, AContextBringsItsDataThroughASolve) {
  const ScalarSystem<TypeParam> system;
  const auto context = Teuchos::rcp(new BasicContext<TypeParam>(MPI_COMM_WORLD));
  Teuchos::RCP<Tpetra::CrsMatrix<TypeParam>> matrix;
  Teuchos::RCP<Tpetra::MultiVector<TypeParam>> x;
  TypeParam shift = system.solution(1, 0);
  context->keep("A", matrix, "x", x, "shift", shift);
  Belos::ESRPCGSolMgr<TypeParam, Tpetra::MultiVector<TypeParam>, Tpetra::Operator<TypeParam>>
      solver(Teuchos::null, this->list);
  solver.setContext(context);
  solver.addObserver(std::make_shared<Killer>(1, 13));
  context->run([&] {
    const auto problem = system.problem(context->comm());
    x = problem->getLHS();
    matrix = system.matrix(x->getMap());
    solver.setProblem(problem);
    solver.solve();
    EXPECT_EQ(x->getMap()->getComm()->getSize(), 3);
    EXPECT_LT(system.error(*x), this->allowedError);
    EXPECT_EQ(shift, system.solution(1, 0));
    Tpetra::MultiVector<TypeParam> gap(x->getMap(), 1);
    matrix->apply(*x, gap);
    system.matrix(x->getMap())->apply(*x, gap, Teuchos::NO_TRANS, -1, 1);
    EXPECT_LT(gap.getVector(0)->normInf(), 50 * Teuchos::ScalarTraits<TypeParam>::eps());
  });
}

}  // namespace
}  // namespace ESR::Test
