// What sets ESR's CG apart from the textbook's: its reductions, its pipelining and its Chebyshev.
#include "Fixture.hpp"
#include "methods/PipelinedCg.hpp"

namespace {
int blockingReductions = 0;
}  // namespace

extern "C" int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
                             MPI_Comm comm) {
  ++blockingReductions;
  return PMPI_Allreduce(in, out, count, type, op, comm);
}

namespace ESR::Test {
namespace {

PreconditionerSpec chebyshev(int degree) {
  PreconditionerSpec spec{"CHEBYSHEV", {}};
  spec.parameters.set("chebyshev: degree", degree).set("chebyshev: max eigenvalue", 2.0);
  return spec;
}

class CgTest : public testing::Test, protected IterationHooks {
 protected:
  std::unique_ptr<SolveState> begin(const PreconditionerSpec& spec, bool pipelined = false) {
    Request request = unprotectedRequest(PipelinedCg::method());
    request.settings.pipelined = pipelined;
    request.equations = {matrix, grid.rhs(map, 2)};
    request.initialGuess = Teuchos::rcp(new MultiVector(map, 2));
    request.preconditioner.listed = spec;
    Carryover::Listed unused;
    return firstSolveState(job, request, unused);
  }

  int reductionsIn(int iterations, SolveState& solve) {
    const int before = blockingReductions;
    solve.system.iteration->run(solve.state, {0, iterations, true}, *this);
    EXPECT_EQ(solve.state.scalars.iteration, iterations);
    return blockingReductions - before;
  }

  Job job{MPI_COMM_WORLD};
  Grid grid{70};
  Teuchos::RCP<const Map> map = grid.map(worldComm(), Distribution::Contiguous);
  Teuchos::RCP<const CrsMatrix> matrix = grid.matrix(map);
};

TEST_F(CgTest, AnIterationHasOneReductionWithJacobiAndWaitsForNoneIfPipelined) {
  EXPECT_EQ(reductionsIn(30, *begin(PreconditionerSpec::jacobi())), 1 + 30);
  EXPECT_EQ(reductionsIn(10, *begin(chebyshev(2))), 1 + 2 * 10);
  EXPECT_EQ(reductionsIn(10, *begin(chebyshev(2), true)), 0);
}

TEST_F(CgTest, TheLastStepLeavesOutThePreconditionerAndGivesTheSameSolution) {
  for (const double tolerance : {1e-4, 1e-8, 1e-12}) {
    const auto whole = begin({"RILUK", {}});
    const auto cut = begin({"RILUK", {}});
    const Stopping stopping{tolerance, 1000, true};
    whole->system.iteration->run(whole->state, stopping, *this);
    EXPECT_EQ(cut->system.iteration->runToTheEnd(cut->state, stopping, *this),
              StopReason::Converged);
    EXPECT_EQ(cut->state.scalars.iteration, whole->state.scalars.iteration);
    EXPECT_TRUE(haveSameRows(asTpetra(map, whole->state.solution()), cut->state.solution()));
    EXPECT_TRUE(normMatches(cut->system, cut->state));
    EXPECT_TRUE(whole->system.iteration->preconditionerMatches(whole->state));
    EXPECT_FALSE(cut->system.iteration->preconditionerMatches(cut->state)) << tolerance;
  }
}

TEST_F(CgTest, PipeliningKeepsTheIterationsAndTheAccuracy) {
  for (const PreconditionerSpec& spec : {chebyshev(3), PreconditionerSpec{"RILUK", {}}}) {
    std::vector<int> iterations;
    for (const bool pipelined : {false, true}) {
      const auto solve = begin(spec, pipelined);
      EXPECT_EQ(solve->system.iteration->run(solve->state, {1e-14, 1000, true}, *this),
                StopReason::Converged);
      EXPECT_LT(largestError(asTpetra(map, solve->state.solution())), 1e-11) << spec.type;
      iterations.push_back(solve->state.scalars.iteration);
    }
    EXPECT_NEAR(iterations[0], iterations[1], 1) << spec.type;
  }
}

TEST_F(CgTest, TheFusedChebyshevIsIfpack2sAndYieldsToAnyOtherPolynomial) {
  for (int degree = 2; degree <= 6; ++degree) {
    const auto solve = begin(chebyshev(degree));
    const Preconditioner& ours = solve->system.preconditioner;
    EXPECT_EQ(ours.products(), degree - 1);
    const OwnedColumns z(solve->system.rows(), 2);
    ours.apply(map, solve->state.residual(), *z);
    MultiVector difference(map, 2);
    ours.op->apply(asTpetra(map, solve->state.residual()), difference);
    difference.update(-1, asTpetra(map, *z), 1);
    EXPECT_LT(largestError(difference, [](GlobalOrdinal, int) { return 0.0; }), 1e-13) << degree;
  }
  PreconditionerSpec other = chebyshev(3);
  other.parameters.set("chebyshev: min diagonal value", 1e3);
  EXPECT_EQ(begin(other)->system.preconditioner.products(), 0);
}

}  // namespace
}  // namespace ESR::Test
