#include <bitset>
#include <numeric>
#include <random>

#include "Contents.hpp"
#include "ESR_Checkpoints.hpp"
#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "parity/ParityDecoder.hpp"
#include "parity/ParityRecord.hpp"
#include "storage/ParityEncoder.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {
namespace {

std::vector<int> countUpTo(int end) {
  std::vector<int> numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST(PlainParityGroups, EachShardHasOneSeatAndNoGroupTwoInADomain) {
  std::mt19937 draw(17);
  for (int round = 0; round < 500; ++round) {
    const auto below = [&](int end) { return static_cast<int>(draw() % end); };
    std::vector<int> domains = countUpTo(2 + below(12));
    const int checks = 1 + below(std::min(3, static_cast<int>(domains.size()) - 1));
    for (int more = below(30), count = countDomains(domains); more > 0; --more)
      domains.push_back(below(2) * below(count));
    std::vector<int> rankOfShard(1 + below(40));
    for (int& rank : rankOfShard) rank = below(static_cast<int>(domains.size()) + 1) - 1;
    const int size = 2 + below(9);
    std::vector<int> seated(rankOfShard.size(), -1);
    for (const ParityGroup& group :
         formParityGroups(Placement(domains), rankOfShard, size, checks)) {
      std::set<int> used;
      for (const auto& [rank, shard] : group) {
        EXPECT_TRUE(used.insert(domains.at(rank)).second);
        EXPECT_TRUE(shard < 0 || std::exchange(seated[shard], rank) == -1);
      }
      EXPECT_GT(static_cast<int>(group.size()), checks);
      EXPECT_LE(static_cast<int>(group.size()), std::max(size, checks + 1));
    }
    EXPECT_EQ(seated, rankOfShard);
  }
}

TEST(PlainParityGroups, AMillionRanksFormFullGroups) {
  const std::vector<int> ranks = countUpTo(1000000);
  std::vector<int> domains = ranks;
  for (int& domain : domains) domain /= 100;
  const std::vector<ParityGroup> groups = formParityGroups(Placement(domains), ranks, 8, 2);
  EXPECT_EQ(groups.size(), ranks.size() / 8);
  EXPECT_THAT(groups, testing::Each(testing::SizeIs(8)));
}

// Pools depend on these: 1 / ((chunks + check) xor chunk), modulo x⁸ + x⁴ + x³ + x² + 1.
TEST(PlainParityCode, TheFactorsAndPlacesAreThoseOfTheFormat) {
  const ParityCode code(4, 2, 7);
  EXPECT_EQ(code.chunkSize(), 4U);
  EXPECT_THAT((std::vector<int>{code.factor(0, 0), code.factor(1, 0), code.factor(0, 1),
                                code.factor(1, 1)}),
              testing::ElementsAre(0x8e, 0xf4, 0xf4, 0x8e));
  EXPECT_EQ(code.seatWithCheck(0, 1, 1), 2);
  EXPECT_EQ(code.seatWithChunk(2, 1, 1), 0);
}

// Each rank has three records. The first is long, one rank's second is empty, and one has no third.
class ParityOfRecords : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (worldSize() <= losses) GTEST_SKIP() << "too few ranks";
    std::vector<ParityEncoder::Input> inputs;
    for (const auto& [key, bytes] : held) {
      const std::size_t cut = bytes.size() / 3;
      inputs.push_back(ParityEncoder::Input::of(
          {key, {{bytes.data(), cut}, {bytes.data() + cut, bytes.size() - cut}}}));
    }
    const std::vector<int> ranks = countUpTo(worldSize());
    parity = ParityEncoder(MPI_COMM_WORLD, ranks, ranks, 8, losses).encode("p", inputs).records;
  }

  static std::map<ShardKey, Bytes> recordsOf(int rank) {
    std::mt19937 draw(rank);
    const std::size_t longest = worldSize() <= 3 ? 300001 : 3001;
    const std::vector<std::size_t> sizes{longest - draw() % 2000, rank == 0 ? 0 : draw() % 70, 1};
    std::map<ShardKey, Bytes> records;
    for (unsigned i = 0; i < (rank == 1 ? 2U : 3U); ++i) {
      for (std::size_t k = 0; k < sizes[i]; ++k)
        records[{"r", i, rank}].push_back(static_cast<std::byte>(draw()));
      records.try_emplace({"r", i, rank});
    }
    return records;
  }

  // How many of their records do not come back. Any that does must be right.
  long long missingWithout(const std::vector<int>& lost) const {
    ParitySources sources;
    if (indexOf(lost, worldRank()) < 0) sources.parity = keysOf(parity);
    sources.read = [&](const ShardKey& key) { return (key.entry == "p" ? parity : held).at(key); };
    sources.findersOf = [&](const std::vector<ShardKey>& keys) {
      std::vector<int> finders;
      finders.reserve(keys.size());
      for (const ShardKey& key : keys)
        finders.push_back(indexOf(lost, key.shard) < 0 ? key.shard : -1);
      return finders;
    };
    sources.receiverOf = [](const ShardKey& key) { return key.shard; };
    const std::map<ShardKey, Bytes> decoded = decodeLostRecords(MPI_COMM_WORLD, sources);
    const std::map<ShardKey, Bytes> original = recordsOf(worldRank());
    for (const auto& [key, bytes] : decoded) EXPECT_TRUE(bytes == original.at(key));
    const std::size_t wanted = indexOf(lost, worldRank()) < 0 ? 0 : original.size();
    return sumOverRanks(MPI_COMM_WORLD, static_cast<long long>(wanted - decoded.size()));
  }

  const int losses = GetParam();
  std::map<ShardKey, Bytes> held = recordsOf(worldRank());
  std::map<ShardKey, Bytes> parity;
};

TEST_P(ParityOfRecords, EveryPatternOfThatManyLossesComesBack) {
  for (unsigned pattern = 1; pattern < 1U << worldSize(); ++pattern) {
    if (static_cast<int>(std::bitset<32>(pattern).count()) != losses) continue;
    std::vector<int> lost;
    for (int rank = 0; rank < worldSize(); ++rank) {
      if ((pattern >> rank & 1U) != 0) lost.push_back(rank);
    }
    EXPECT_EQ(missingWithout(lost), 0) << pattern;
  }
}

TEST_P(ParityOfRecords, ADamagedRecordOrCheckCountsAsALoss) {
  if (worldSize() > 8) GTEST_SKIP() << "ranks 0 and 1 are in different groups";
  for (std::map<ShardKey, Bytes>* kind : {&held, &parity}) {
    const auto flip = [&] {
      for (auto& [key, bytes] : *kind) {
        if (worldRank() == 1 && bytes.size() > 300) bytes[bytes.size() - 2] ^= std::byte{4};
      }
    };
    flip();
    const long long missing = missingWithout({0});
    // With two ranks the check is all that a record needs.
    EXPECT_EQ(missing > 0, losses == 1 && (worldSize() > 2 || kind == &parity));
    flip();
  }
}

INSTANTIATE_TEST_SUITE_P(Losses, ParityOfRecords, testing::Values(1, 2));

Replication withParity(int losses) {
  Replication replication{losses + 1};
  replication.parityGroupSize = 8;
  return replication;
}

TEST(ParityOfAStore, TakesAShareOfTheRoomOfCopies) {
  Job job(MPI_COMM_WORLD);
  Store store(job);
  job.run([&] {
    constexpr std::size_t size = 100000;
    for (int losses = 1; losses < std::min(3, job.size()); ++losses) {
      store.submit("data", {filled(Blocks({static_cast<BlockId>(job.rank()), 1}, size), 1)},
                   withParity(losses));
      const double group = std::min(job.size(), 8);
      EXPECT_NEAR(static_cast<double>(store.bytesHeld()) / size, group / (group - losses), 0.01);
    }
  });
}

TEST(ParityOfAStore, ACorruptedCopyIsDecodedAndUnchangedBlocksAreNotMadeAgain) {
  if (worldSize() < 2) GTEST_SKIP() << "one rank has no parity";
  Job job(MPI_COMM_WORLD);
  auto* medium = new Medium;
  Store store(job, std::unique_ptr<Medium>(medium));
  testing::internal::CaptureStderr();
  job.run([&] {
    int made = 0;
    for (const int version : {1, 1, 2}) {
      const auto make = [&](BlockId first) {
        ++made;
        return filled(Blocks({first, 10}, sizeOfBlock), version);
      };
      store.stageChanges("data", 10, version, make, withParity(1));
      store.commit();
    }
    EXPECT_EQ(made, 2);
    for (const int victim : {0, job.size() - 1}) {
      if (job.rank() == victim)
        const_cast<std::byte*>(medium->read(medium->keys().at(0)).data)[30] ^= std::byte{1};
      expectWhole(store, "data", 10 * job.size(), 2);
      store.repair();
    }
  });
  EXPECT_EQ(testing::internal::GetCapturedStderr().empty(), job.rank() != 0);
}

TEST(ParityOfCheckpoints, AnyRanksPoolsMayGoAndOnlyChangesAreSent) {
  if (worldSize() < 3) GTEST_SKIP() << "two losses need three ranks";
  const Scratch scratch;
  for (int first = 0; first < std::min(worldSize(), 5); ++first) {
    CheckpointOptions options{
        broadcast(MPI_COMM_WORLD, 0, scratch.path + "/" + std::to_string(first))};
    options.plainFiles = true;
    options.buddies = 2;
    options.parityGroupSize = 4;
    std::vector<int> still(20000 + worldRank(), worldRank());
    std::vector<int> changing(100 * worldRank());
    {
      Checkpoints checkpoints(MPI_COMM_WORLD, options);
      checkpoints.attach("a", still.data(), still.size() * sizeof(int));
      checkpoints.attach("b", changing.data(), changing.size() * sizeof(int));
      checkpoints.checkpoint();
      const std::size_t sentFirst = checkpoints.statistics().bytesSent;
      for (int step = 1; step <= 3; ++step) {
        std::fill(changing.begin(), changing.end(), step);
        checkpoints.checkpoint();
      }
      EXPECT_LT(checkpoints.statistics().bytesSent, 1.5 * sentFirst);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (worldRank() == first || worldRank() == (first + 2) % worldSize()) {
      EXPECT_TRUE(std::filesystem::remove(options.directory + "/checkpoints/esr-1-" +
                                          std::to_string(worldRank()) + "-0.pool"));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    Checkpoints checkpoints(MPI_COMM_WORLD, options);
    for (const auto& [name, expected] : {std::pair{"a", still}, {"b", changing}}) {
      const auto chunk = checkpoints.restore(name).value_or(std::pair<void*, std::size_t>());
      const auto* values = static_cast<const int*>(chunk.first);
      EXPECT_TRUE(std::vector<int>(values, values + chunk.second / sizeof(int)) == expected)
          << name;
    }
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST(KillParity, RepairsCarryAStoreDownToOneRankTwoAtATime) {
  Job job(MPI_COMM_WORLD, 1);
  Store store(job);
  const bool worked = job.run([&] {
    if (job.epoch() == 0) store.submit("data", shareOf(job, 500, 1), withParity(2));
    store.repair();
    expectWhole(store, "data", 500, 1);
    job.confirm();
    dieIf(job.size() > 1 && (job.rank() == 0 || job.rank() == 2));
    MPI_Barrier(job.comm());
  });
  EXPECT_TRUE(worked);
  EXPECT_EQ(job.size(), 1);
}

TEST(KillParity, OneLossTooManyIsTheSameErrorOnAllSurvivors) {
  Job job(MPI_COMM_WORLD);
  Store store(job);
  EXPECT_TRUE(throwsWith<UnrecoverableFailure>("every copy", [&] {
    job.run([&] {
      if (job.epoch() == 0) store.submit("data", shareOf(job, 500, 1), withParity(1));
      dieIf(job.launchRank() < 2);
      store.load("data", {{0, 500}});
    });
  }));
}

}  // namespace
}  // namespace ESR::Test
