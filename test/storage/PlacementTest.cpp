#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <set>

#include "comm/Roster.hpp"
#include "store/Catalog.hpp"

namespace ESR::Test {
namespace {

std::vector<int> upTo(int count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

std::size_t domainsAmong(const std::vector<int>& ranks, const Placement& placement) {
  std::set<int> domains;
  for (const int rank : ranks) domains.insert(placement.domainOf(rank));
  return domains.size();
}

// Every way to put `ranks` ranks into failure domains.
void forEachPartition(std::size_t ranks,
                      const std::function<void(const std::vector<int>&)>& visit) {
  std::vector<std::vector<int>> pending{{0}};
  while (!pending.empty()) {
    const std::vector<int> domains = std::move(pending.back());
    pending.pop_back();
    if (domains.size() == ranks) visit(domains);
    for (int next = 0; domains.size() < ranks && next <= countDomains(domains); ++next) {
      pending.emplace_back(domains).push_back(next);
    }
  }
}

TEST(PlainPlacement, HoldersAreInDistinctDomainsForEveryMachineOfUpToSevenRanks) {
  for (int ranks = 1; ranks <= 7; ++ranks) {
    forEachPartition(ranks, [&](const std::vector<int>& domains) {
      const Placement placement(domains);
      for (int replicas = 1; replicas <= ranks + 1; ++replicas) {
        const std::size_t possible = std::min(replicas, placement.domains());
        for (int home = 0; home < ranks; ++home) {
          const std::vector<int> holders = placement.holders(home, replicas);
          std::vector<int> extended{home};
          placement.extend(extended, replicas, home);
          ASSERT_EQ(holders.front(), home);
          ASSERT_EQ(holders.size(), possible);
          ASSERT_EQ(domainsAmong(holders, placement), possible);
          ASSERT_EQ(extended.size(), possible);
          ASSERT_EQ(domainsAmong(extended, placement), possible);
        }
      }
    });
  }
}

TEST(PlainPlacement, AHundredThousandRanksHoldEqualShares) {
  std::vector<int> domains = upTo(100000);
  for (int& domain : domains) domain /= 50;
  const Placement placement(domains);
  std::vector<int> held(domains.size());
  for (int home = 0; home < placement.ranks(); ++home) {
    const std::vector<int> holders = placement.holders(home, 3);
    ASSERT_EQ(domainsAmong(holders, placement), 3U);
    for (const int holder : holders) ++held[holder];
  }
  EXPECT_THAT(held, testing::Each(3));
}

TEST(PlainPlacement, RepairsKeepTheLevelAndMoveNoSurvivingCopy) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<int> members = upTo(2 + static_cast<int>(random() % 30));
    Entry entry;
    entry.replication.replicas = 2 + static_cast<int>(random() % 3);
    entry.partition = BlockPartition::even(1000, static_cast<int>(members.size()), 0);
    place(entry, members, Placement(members));
    while (members.size() > 1) {
      members.erase(members.begin() + static_cast<int>(random() % members.size()));
      forgetDeadHolders(entry, members);
      const auto before = entry.holders;
      const int ranks = static_cast<int>(members.size());
      for (const Move& move : replenish(entry, members, Placement(upTo(ranks)))) {
        ASSERT_THAT(before[move.shard], testing::Contains(members[move.from]));
        ASSERT_THAT(before[move.shard], testing::Not(testing::Contains(members[move.to])));
      }
      for (std::size_t shard = 0; shard < before.size(); ++shard) {
        const std::set<int> holders(entry.holders[shard].begin(), entry.holders[shard].end());
        ASSERT_EQ(static_cast<int>(holders.size()), std::min(entry.replication.replicas, ranks));
        ASSERT_THAT(holders, testing::IsSupersetOf(before[shard]));
      }
    }
  }
}

TEST(PlainHomes, TheShuffleIsAPermutation) {
  for (std::uint64_t count = 1; count < 300; ++count) {
    std::set<std::uint64_t> images;
    for (std::uint64_t i = 0; i < count; ++i) images.insert(shuffled(i, count));
    ASSERT_EQ(images.size(), count);
    ASSERT_EQ(*images.rbegin(), count - 1);
  }
}

TEST(PlainHomes, PiecesTileTheRangeAndSharesAreEven) {
  for (const BlockId permutationRange : {0, 1, 7}) {
    const BlockPartition partition = BlockPartition::even(1001, 13, permutationRange);
    std::vector<BlockId> shares(13);
    BlockId next = 0;
    for (const auto& [shard, range] : partition.cut({0, 1001})) {
      ASSERT_EQ(range.first, next);
      ASSERT_EQ(partition.cut({range.end() - 1, 1}).front().shard, shard);
      next = range.end();
      shares[shard] += range.count;
    }
    EXPECT_THAT(shares, testing::Each(77U));
  }
}

TEST(PlainHomes, PermutationRangesSpreadOneRanksBlocksOverMany) {
  const auto servers = [](BlockId permutationRange) {
    std::set<int> shards;
    for (const auto& piece : BlockPartition::even(64000, 64, permutationRange).cut({1000, 1000})) {
      shards.insert(piece.shard);
    }
    return shards.size();
  };
  EXPECT_EQ(servers(0), 1U);
  EXPECT_EQ(servers(~BlockId{0}), 1U);
  EXPECT_GT(servers(10), 40U);
}

TEST(PlainCatalog, AMillionRanksAreRepairedAfterTheLossOfANode) {
  constexpr int ranks = 1000000;
  constexpr int onNode = 100;
  const auto placementOf = [](const std::vector<int>& members) {
    std::vector<unsigned long long> nodes(members.begin(), members.end());
    for (unsigned long long& node : nodes) node /= onNode;
    return Placement(numberDomains(nodes, FailureDomain::Auto, 1));
  };
  Roster roster = Roster::atLaunch(ranks, 0);
  Entry entry{"data", {}, BlockPartition::even(BlockId{10} * ranks, ranks, 0)};
  place(entry, roster.working, placementOf(roster.working));
  roster.keepOnly({roster.working.begin() + onNode, roster.working.end()});
  forgetDeadHolders(entry, roster.working);
  EXPECT_EQ(replenish(entry, roster.working, placementOf(roster.working)).size(), 2U * onNode);
  EXPECT_TRUE(std::all_of(entry.holders.begin(), entry.holders.end(), [](const auto& holders) {
    return holders.size() == 2 && holders[0] / onNode != holders[1] / onNode;
  }));
}

}  // namespace
}  // namespace ESR::Test
