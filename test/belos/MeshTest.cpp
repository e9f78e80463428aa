// All that a finite-element program keeps, and where it goes after a failure.
#include <Tpetra_BlockVector.hpp>

#include "Fixture.hpp"
#include "comm/Collectives.hpp"
#include "comm/Hash.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {
namespace {

// Each of four ranks has a quadrant of the grid's nodes, in a random order. An element has the
// number of its first node.
class KillMesh : public testing::Test {
 protected:
  using Ids = std::vector<GlobalOrdinal>;

  void open(bool tied = true) {
    context = Teuchos::rcp(new Context(MPI_COMM_WORLD, resilience));
    context->keep("ghosted", ghosted, "u", u, "nodes", nodes, "velocity", velocity);
    context->keep("materials", materials, "corners", corners);
    context->keep("history", elements, history);
    if (tied) context->tie("corners", "ghosted");
    solver.setContext(context);
  }

  Ids cornersOf(GlobalOrdinal element) const {
    return {element, element + 1, element + grid.side, element + grid.side + 1};
  }
  static std::vector<float> historyOf(GlobalOrdinal element) {
    return std::vector<float>(element % 3, static_cast<float>(element));
  }
  static double velocityAt(GlobalOrdinal point, int /*column*/) { return exactSolution(point, 5); }

  void build() {
    const Comm comm = context->comm();
    Ids own;
    Ids cells;
    for (int point = 0; point < grid.points(); ++point) {
      const int x = point % grid.side;
      const int y = point / grid.side;
      if (2 * x / grid.side + 2 * (2 * y / grid.side) != comm->getRank()) continue;
      own.push_back(point);
      if (std::max(x, y) + 1 < grid.side) cells.push_back(point);
    }
    std::sort(own.begin(), own.end(), [](auto a, auto b) { return scramble(a) < scramble(b); });
    nodes = makeMap(own, 0, comm);
    elements = makeMap(cells, 0, comm);
    u = vectorsOf(nodes, 1, exactSolution);
    velocity = Teuchos::rcp(new Tpetra::BlockVector<Scalar>(*nodes, 3));
    auto points = velocity->getMultiVectorView();
    points.assign(*vectorsOf(points.getMap(), 1, velocityAt));
    materials = Teuchos::rcp(new Tpetra::Vector<int>(elements));
    corners = Teuchos::rcp(new Tpetra::MultiVector<GlobalOrdinal>(elements, 4));
    for (const GlobalOrdinal element : cells) {
      materials->replaceGlobalValue(element, static_cast<int>(element) - 7);
      history.push_back(historyOf(element));
      for (int i = 0; i < 4; ++i) {
        const GlobalOrdinal node = cornersOf(element)[i];
        corners->replaceGlobalValue(element, i, node);
        if (std::count(own.begin(), own.end(), node) == 0) own.push_back(node);
      }
    }
    // The ghosts are out of date.
    ghosted = vectorsOf(makeMap(own, 0, comm), 1, [&](GlobalOrdinal id, int c) {
      return nodes->isNodeGlobalElement(id) ? exactSolution(id, c) : -1;
    });
  }

  void expectWhole() const {
    EXPECT_EQ(static_cast<int>(nodes->getGlobalNumElements()), grid.points());
    EXPECT_EQ(static_cast<int>(elements->getGlobalNumElements()),
              (grid.side - 1) * (grid.side - 1));
    EXPECT_TRUE(u->getMap() == nodes && corners->getMap() == elements);
    EXPECT_TRUE(sameOnThisRank(*velocity->getMap(), *nodes));
    EXPECT_LT(largestError(*u), 1e-7);
    EXPECT_EQ(largestError(velocity->getMultiVectorView(), velocityAt), 0);
    ASSERT_TRUE(ghosted->getMap()->isLocallyFitted(*nodes));
    EXPECT_EQ(largestError(*ghosted->offsetView(nodes, 0)), 0);
    ASSERT_EQ(static_cast<int>(history.size()), localRows(*elements));
    for (int i = 0; i < localRows(*elements); ++i) {
      const GlobalOrdinal element = elements->getGlobalElement(i);
      EXPECT_EQ(history[i], historyOf(element));
      EXPECT_EQ(materials->getData()[i], element - 7);
      for (int c = 0; c < 4; ++c) EXPECT_EQ(corners->getData(c)[i], cornersOf(element)[c]);
    }
  }

  // A quadrant has 2 × side / 2 ghosts and a corner.
  void expectTogether() const {
    for (const GlobalOrdinal element : globalRowsOf(*elements)) {
      for (const GlobalOrdinal node : cornersOf(element))
        EXPECT_TRUE(ghosted->getMap()->isNodeGlobalElement(node));
    }
    EXPECT_LE(localRows(*ghosted->getMap()) - localRows(*nodes), 2 * (grid.side + 1));
    EXPECT_LE(localRows(*nodes), 1.1 * grid.points() / context->comm()->getSize());
  }

  void expectGhostsOfOwnNodes() const {
    for (const GlobalOrdinal node : globalRowsOf(*nodes)) {
      if (std::max(node % grid.side, node / grid.side) + 1 == grid.side) continue;
      EXPECT_TRUE(ghosted->getMap()->isNodeGlobalElement(cornersOf(node).back()));
    }
  }

  void solve() {
    u->putScalar(0);
    const auto problem = Teuchos::rcp(new LinearProblem(grid.matrix(nodes), u, grid.rhs(nodes)));
    problem->setProblem();
    solver.setProblem(problem);
    EXPECT_EQ(solver.solve(), Belos::Converged);
  }

  void commitAndLose(int victim) {
    context->commit();
    dieIf(worldRank() == victim);
    context->comm()->barrier();
  }

  Teuchos::ParameterList resilience;
  Grid grid{60};
  Teuchos::RCP<const Map> nodes, elements;
  Teuchos::RCP<MultiVector> u, ghosted;
  Teuchos::RCP<Tpetra::BlockVector<Scalar>> velocity;
  Teuchos::RCP<Tpetra::Vector<int>> materials;
  Teuchos::RCP<Tpetra::MultiVector<GlobalOrdinal>> corners;
  std::vector<std::vector<float>> history;
  Teuchos::RCP<Context> context;
  SolMgr solver{Teuchos::null, tightList()};
};

TEST_F(KillMesh, StaysTogetherThroughARescuedSolve) {
  open();
  solver.addObserver(std::make_shared<Killer>(1, 9));
  context->run([&] {
    build();
    solve();
    expectWhole();
    expectTogether();
  });
}

TEST_F(KillMesh, StaysTogetherThroughADeathInAssembly) {
  open();
  context->run([&] {
    if (!context->restore()) {
      build();
      solve();
      commitAndLose(0);
    }
    expectWhole();
    expectTogether();
  });
}

// No solve comes between the deaths. The spares take the first one's place in turn, and die too.
TEST_F(KillMesh, StaysTogetherThroughDeathsInARow) {
  resilience.set("Spare Ranks", 2);
  open();
  context->run([&] {
    if (!context->restore()) {
      build();
      solve();
    }
    const std::size_t lost = context->job().lost().size();
    if (lost < 3) {
      commitAndLose(std::array{0, 4, 5}[lost]);
    }
    expectWhole();
    expectTogether();
  });
}

TEST_F(KillMesh, StaysTogetherThroughADeathJustAfterARescuedSolve) {
  open();
  solver.addObserver(std::make_shared<Killer>(1, 9));
  context->run([&] {
    if (!context->restore()) {
      build();
      solve();
      commitAndLose(2);
    }
    expectWhole();
    expectTogether();
  });
}

TEST_F(KillMesh, ASpareGetsAllThatTheDeadHad) {
  resilience.set("Spare Ranks", 1);
  open();
  context->run([&] {
    if (!context->restore()) {
      build();
      commitAndLose(0);
    }
    expectWhole();
    EXPECT_EQ(localRows(*nodes), grid.points() / 4);
    EXPECT_TRUE(worldRank() != 4 || localRows(*ghosted->getMap()) == 31 * 31);
  });
}

TEST_F(KillMesh, TheApplicationMayChooseTheOwners) {
  open(false);
  context->chooseOwners("u", [](GlobalOrdinal /*row*/, int /*proposed*/) { return 2; });
  solver.addObserver(std::make_shared<Killer>(1, 9));
  context->run([&] {
    build();
    solve();
    expectWhole();
    EXPECT_EQ(localRows(*nodes), grid.points() / (worldRank() == 3 ? 2 : 4));
    EXPECT_EQ(localRows(*elements) > 30 * 30, worldRank() == 3);
  });
}

TEST_F(KillMesh, AGraphTiesItsRowsToItsDomain) {
  Teuchos::RCP<const CrsGraph> connectivity;
  open(false);
  context->keep("connectivity", connectivity);
  context->run([&] {
    if (!context->restore()) {
      build();
      GlobalRows rows;
      for (const GlobalOrdinal element : globalRowsOf(*elements)) {
        for (const GlobalOrdinal node : cornersOf(element)) rows.add(node, 1);
        rows.endRow();
      }
      connectivity = graphOf(rows, elements, nodes, elements);
      solve();
      commitAndLose(3);
    }
    expectWhole();
    expectTogether();
    EXPECT_EQ(connectivity->getGlobalNumEntries(), 4 * elements->getGlobalNumElements());
    EXPECT_TRUE(connectivity->getRowMap() == elements && connectivity->getDomainMap() == nodes);
  });
}

TEST_F(KillMesh, WithoutTieOrGraphTheGhostsAreAllThatTheDeadHad) {
  open(false);
  context->run([&] {
    if (!context->restore()) {
      build();
      commitAndLose(0);
    }
    expectWhole();
    expectGhostsOfOwnNodes();
  });
}

// The solve's map has as many rows on each rank, but other ones.
TEST_F(KillMesh, TheGraphOfAnotherMapIsNotUsed) {
  open(false);
  context->run([&] {
    if (!context->restore()) {
      nodes = Teuchos::rcp(new Map(grid.points(), 0, context->comm()));
      u = vectorsOf(nodes, 1, exactSolution);
      solve();
      build();
      commitAndLose(0);
    }
    expectWhole();
    expectGhostsOfOwnNodes();
  });
}

TEST_F(KillMesh, BadCallsNameTheirCause) {
  open();
  EXPECT_TRUE(throwsWith<InvalidInput>("is not kept", [&] { context->tie("corners", "v"); }));
  EXPECT_TRUE(throwsWith<InvalidInput>("integers", [&] { context->tie("history", "u"); }));
  context->chooseOwners("u", [](GlobalOrdinal /*row*/, int /*proposed*/) { return 3; });
  EXPECT_TRUE(throwsWith<InvalidInput>("is given to rank 3, but there are 3", [&] {
    context->run([&] {
      context->restore();
      build();
      context->commit();
      if (worldRank() == 2) history.pop_back();
      EXPECT_TRUE(throwsWith<InvalidInput>("one list for each", [&] { context->commit(); }));
      context->job().confirm();
      dieIf(worldRank() == 0);
      context->comm()->barrier();
    });
  }));
}

}  // namespace
}  // namespace ESR::Test
