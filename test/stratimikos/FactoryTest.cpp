// Preconditioners that Stratimikos builds.
#include <ESR_Stratimikos.hpp>
#include <Stratimikos_DefaultLinearSolverBuilder.hpp>
#include <Stratimikos_MueLuHelpers.hpp>
#include <Thyra_Ifpack2PreconditionerFactory.hpp>
#include <Thyra_LinearOpWithSolveFactoryHelpers.hpp>
#include <Thyra_TpetraThyraWrappers.hpp>

#include "belos/Fixture.hpp"

namespace ESR::Test {
namespace {

// The first failure drafts a spare, which has never seen the preconditioner or the coordinates.
void expectRebuiltByItsFactory(const std::string& type, int mostIterations) {
  const Grid grid{48};
  Teuchos::ParameterList resilience;
  const auto context = Teuchos::rcp(new Context(MPI_COMM_WORLD, resilience.set("Spare Ranks", 1)));
  ::Stratimikos::DefaultLinearSolverBuilder builder;
  registerSolver(builder, context);
  ::Stratimikos::enableMueLu(builder);
  builder.setPreconditioningStrategyFactory(
      Teuchos::abstractFactoryStd<Thyra::PreconditionerFactoryBase<double>,
                                  Thyra::Ifpack2PreconditionerFactory<CrsMatrix>>(),
      "Ifpack2");
  const auto list = Teuchos::parameterList();
  list->set("Linear Solver Type", "ESR GMRES").set("Preconditioner Type", type);
  list->sublist("Linear Solver Types").sublist("ESR GMRES").set("Convergence Tolerance", 1e-10);
  list->sublist("Preconditioner Types").sublist("Ifpack2").set("Prec Type", "RILUK");
  Teuchos::ParameterList& mueLu = list->sublist("Preconditioner Types").sublist("MueLu");
  mueLu.set("verbosity", "none").set("coarse: max size", 30).set("repartition: enable", true);
  mueLu.set("repartition: start level", 1).set("repartition: min rows per proc", 120);
  builder.setParameterList(list);
  const auto strategy = Thyra::createLinearSolveStrategy(builder);
  const auto solver = strategy->createOp();

  context->run([&] {
    if (!context->joinedSolve()) {
      const auto map = grid.map(context->comm(), Distribution::Contiguous);
      mueLu.set("Coordinates", vectorsOf(map, 2, [&](GlobalOrdinal id, int c) {
                  return static_cast<double>(c == 0 ? id % grid.side : id / grid.side);
                }));
      const Teuchos::RCP<const Operator> matrix = grid.matrix(map);
      Thyra::initializeOp(*strategy, Thyra::createConstLinearOp(matrix), solver.ptr());
      addObserver(*solver, std::make_shared<Killer>(0, 3));
      addObserver(*solver, std::make_shared<Killer>(2, 7));
      const auto x = Thyra::createMultiVector(Teuchos::rcp(new MultiVector(map, 1)));
      solver->solve(Thyra::NOTRANS, *Thyra::createMultiVector(grid.rhs(map)), x.ptr());
    }
    EXPECT_EQ(lastOutcome(solver).recoveries.size(), 2U);
    EXPECT_LE(lastOutcome(solver).iterations, mostIterations);
    EXPECT_LT(largestError(*lastOutcome(solver).problem->getLHS()), 1e-6);
  });
}

// Jacobi would take 250.
TEST(KillFactory, MueLuIsRebuilt) {
  expectRebuiltByItsFactory("MueLu", 30);
}

TEST(KillFactory, Ifpack2IsRebuilt) {
  expectRebuiltByItsFactory("Ifpack2", 120);
}

}  // namespace
}  // namespace ESR::Test
