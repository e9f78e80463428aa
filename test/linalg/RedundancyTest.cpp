#include <random>
#include <set>

#include "ESR_AugmentedSpMV.hpp"
#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Routes.hpp"
#include "support/Systems.hpp"

namespace ESR::Test {
namespace {

// Each row reaches `copies` other domains, and each extra send is needed for that.
void expectEnoughAndNoMore(const std::vector<int>& domains, int owner, int rows, int copies,
                           const std::vector<Route>& halo, const std::vector<Route>& extra) {
  std::vector<std::set<int>> reached(rows, {domains[owner]});
  for (const Route& route : halo) {
    forEachRow(route.runs, [&](int row) { reached[row].insert(domains[route.rank]); });
  }
  const std::size_t wanted = std::min(copies + 1, countDomains(domains));
  for (const Route& route : extra) {
    forEachRow(route.runs, [&](int row) {
      EXPECT_LT(reached[row].size(), wanted) << "row " << row << " had enough copies";
      EXPECT_TRUE(reached[row].insert(domains[route.rank]).second) << "row " << row << " was there";
    });
  }
  for (const std::set<int>& some : reached) EXPECT_GE(some.size(), wanted);
}

TEST(PlainRedundancy, RandomHalosGetEnoughCopiesAndNoMore) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 2000; ++trial) {
    const int ranks = 1 + static_cast<int>(random() % 12);
    std::vector<unsigned long long> nodes(ranks);
    for (auto& node : nodes) node = random() % 7;
    const std::vector<int> domains = numberDomains(nodes, FailureDomain::Node, 0);
    const int owner = static_cast<int>(random() % ranks);
    const int rows = static_cast<int>(random() % 30);
    const int copies = static_cast<int>(random() % 5);
    std::vector<Route> halo;
    for (int rank = 0; rank < ranks; ++rank) {
      halo.push_back({rank, {}});
      for (int row = 0; row < rows; ++row) {
        if (rank != owner && random() % 4 == 0) appendRow(halo.back().runs, row);
      }
    }
    expectEnoughAndNoMore(domains, owner, rows, copies, halo,
                          planExtraSends(Placement(domains), owner, rows, halo, copies));
  }
}

// Judged by what really arrives, and by Tpetra's column map for what the halo delivers anyway.
void checkArrivals(const Teuchos::RCP<const CrsMatrix>& matrix, const std::vector<int>& domains,
                   int copies) {
  const auto map = matrix->getRowMap();
  const auto redundancy = std::make_shared<ESR::RedundancyMap>(matrix, domains, copies);
  expectEnoughAndNoMore(domains, worldRank(), localRows(*map), copies, redundancy->halo().sends,
                        redundancy->extra().sends);
  MultiVector y(map, 2);
  Buffer<Scalar> kept;
  AugmentedSpMV(redundancy).apply(*vectorsOf(map, 2, exactSolution), y, kept);

  const std::vector<GlobalOrdinal> held = redundancy->heldRows();
  EXPECT_EQ(kept.size(), 2 * held.size());
  const std::size_t points = map->getGlobalNumElements();
  const std::size_t domainCount = countDomains(domains);
  std::vector<double> present(points * domainCount);
  for (std::size_t i = 0; i < held.size(); ++i) {
    EXPECT_EQ(kept.at(2 * i + 1), exactSolution(held[i], 1));
    EXPECT_EQ(matrix->getColMap()->isNodeGlobalElement(held[i]),
              i < redundancy->haloColumns().size());
    present[held[i] * domainCount + domains[worldRank()]] = 1;
  }
  sumOverRanks(MPI_COMM_WORLD, present);
  for (const GlobalOrdinal row : globalRowsOf(*map)) {
    std::size_t others = 0;
    for (std::size_t domain = 0; domain < domainCount; ++domain) {
      const bool other = static_cast<int>(domain) != domains[worldRank()];
      if (other && present[row * domainCount + domain] > 0) ++others;
    }
    EXPECT_GE(others, std::min<std::size_t>(copies, domainCount - 1));
  }
}

TEST(Redundancy, EveryEntryArrivesInEnoughDomainsAndNoneTwiceOnARank) {
  const Grid grid{12};
  for (const auto distribution :
       {Distribution::Contiguous, Distribution::Scattered, Distribution::FirstRankEmpty}) {
    const auto matrix = grid.matrix(grid.map(worldComm(), distribution));
    for (const int ranksOnANode : {1, 2}) {
      std::vector<int> domains(worldSize());
      for (int rank = 0; rank < worldSize(); ++rank) domains[rank] = rank / ranksOnANode;
      for (int copies = 0; copies <= 3; ++copies) checkArrivals(matrix, domains, copies);
    }
  }
}

TEST(Redundancy, DomainsThatDoNotFitTheRanksAreRefused) {
  const Grid grid{4};
  const auto matrix = grid.matrix(grid.map(worldComm(), Distribution::Contiguous));
  EXPECT_THROW(ESR::RedundancyMap(matrix, {}, 1), InvalidInput);
  EXPECT_THROW(ESR::RedundancyMap(matrix, std::vector<int>(worldSize(), 1), 1), InvalidInput);
}

}  // namespace
}  // namespace ESR::Test
