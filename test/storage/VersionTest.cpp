// The commit and the search that all clients share, and the levels that Checkpoints have from them.
#include "ESR_Checkpoints.hpp"
#include "comm/Collectives.hpp"
#include "storage/VersionSearch.hpp"
#include "storage/VersionWriter.hpp"
#include "support/Ranks.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {
namespace {

namespace fs = std::filesystem;

// A marker has the number of shards, and each needs its record "data".
struct PlainFormat final : VersionFormat {
  bool isMarker(const std::string& entry) const override { return entry == "end"; }
  int shardsOf(const Marker& marker) const override { return unpack<int>(spanOf(marker.bytes)); }
  std::vector<ShardKey> recordsOf(const Marker& marker, int shard,
                                  const Has& /*has*/) const override {
    return {{"data", marker.key.version, shard}};
  }
};

TEST(PlainVersions, PoolsOfDifferentStampsNeverCombine) {
  for (const std::uint64_t secondStamp : {5, 6}) {
    const Scratch scratch;
    PoolDirectories directories;
    directories.push_back(
        std::make_unique<PoolDirectory>(Location{scratch.path, MediumKind::File, false, {}}));
    for (const int shard : {0, 1}) {
      const auto sink =
          directories[0]->create({0, 1, shard}, {"run", shard == 0 ? 5 : secondStamp, 2, 128});
      for (const char* entry : {"data", "end"})
        sink->write(Record::of({entry, 7, shard}, pack(2)), {});
      sink->close();
    }
    const VersionSearch search(MPI_COMM_NULL, std::move(directories), PlainFormat());
    ASSERT_EQ(search.versions().size(), secondStamp == 5 ? 1U : 2U);
    for (const FoundVersion& version : search.versions())
      EXPECT_EQ(version.missingShards.size(), secondStamp == 5 ? 0U : 1U);
  }
}

class CheckpointLevels : public testing::Test {
 protected:
  CheckpointLevels() { options.plainFiles = true; }
  ~CheckpointLevels() override {
    if (everyoneLives) MPI_Barrier(MPI_COMM_WORLD);
  }

  // "a" changes with each checkpoint, and is saved alone after the first.
  static void save(Checkpoints& checkpoints, int count, int rank) {
    auto* a = static_cast<int*>(checkpoints.allocate("a", sizeof(int)));
    *static_cast<int*>(checkpoints.allocate("b", sizeof(int))) = -rank;
    for (int number = 1; number <= count; ++number) {
      *a = 100 * number + rank;
      number == 1 ? checkpoints.checkpoint() : checkpoints.checkpoint("a");
    }
  }

  static void expectSaved(Checkpoints& checkpoints, int number, int ranks) {
    ASSERT_EQ(checkpoints.savedRanks(), ranks);
    for (int rank = 0; rank < ranks; ++rank) {
      EXPECT_EQ(checkpoints.read("a", {rank}).front(), pack(100 * number + rank));
      EXPECT_EQ(checkpoints.read("b", {rank}).front(), pack(-rank));
    }
  }

  static long filesIn(const std::string& directory) {
    MPI_Barrier(MPI_COMM_WORLD);
    const long count =
        fs::exists(directory) ? std::distance(fs::directory_iterator(directory), {}) : 0;
    MPI_Barrier(MPI_COMM_WORLD);
    return count;
  }

  bool everyoneLives = true;
  Scratch scratch;
  std::string root = broadcast(MPI_COMM_WORLD, 0, scratch.path);
  CheckpointOptions options{root + "/pools"};
};

TEST_F(CheckpointLevels, OtherNodesRestoreFromTheNewestWholeSnapshot) {
  options.snapshotDirectory = root + "/shared";
  options.snapshotPeriod = 3;
  {
    Checkpoints checkpoints(MPI_COMM_WORLD, options);
    save(checkpoints, 8, worldRank());
  }
  EXPECT_EQ(filesIn(root + "/shared/checkpoints"), 2 * worldSize());
  const auto expectOnAFreshStart = [&](int number) {
    Checkpoints checkpoints(MPI_COMM_WORLD, options);
    expectSaved(checkpoints, number, worldSize());
  };
  expectOnAFreshStart(8);
  options.directory = root + "/elsewhere";
  expectOnAFreshStart(7);
  if (worldRank() == 0) fs::remove(root + "/shared/checkpoints/snapshot-000003-1-0.pool");
  MPI_Barrier(MPI_COMM_WORLD);
  expectOnAFreshStart(4);
  Checkpoints(MPI_COMM_WORLD, options).discard();
  EXPECT_EQ(filesIn(root + "/shared"), 0);
}

TEST_F(CheckpointLevels, SnapshotsAreFoundAndPrunedInADirectoryThatIsNotSharedToo) {
  options.snapshotDirectory = scratch.path + "/own";
  {
    Checkpoints checkpoints(MPI_COMM_WORLD, options);
    save(checkpoints, 4, worldRank());
  }
  EXPECT_EQ(filesIn(options.snapshotDirectory + "/checkpoints"), 2);
  options.directory = root + "/elsewhere";
  Checkpoints checkpoints(MPI_COMM_WORLD, options);
  expectSaved(checkpoints, 4, worldSize());
}

TEST_F(CheckpointLevels, StorageRanksHoldThePoolsAndTheirCopies) {
  options.onStorageRanks = true;
  EXPECT_TRUE(
      throwsWith<InvalidInput>("storage ranks", [&] { Checkpoints(MPI_COMM_WORLD, options); }));
  if (worldSize() < 3) return;
  options.buddies = 1;
  const int workers = worldSize() - 2;
  Job job(MPI_COMM_WORLD, 0, 2, storageService());
  job.run([&] {
    const std::string path = options.directory + "/checkpoints/esr-1-" + std::to_string(job.rank());
    {
      Checkpoints checkpoints(job, options);
      save(checkpoints, 3, job.rank());
      EXPECT_TRUE(fs::exists(path + "-1.pool"));
    }
    EXPECT_TRUE(fs::remove(path + "-0.pool"));
    Checkpoints checkpoints(job, options);
    expectSaved(checkpoints, 3, workers);
    checkpoints.discard();
    EXPECT_FALSE(fs::exists(path + "-1.pool"));
  });
}

using KillCheckpointLevels = CheckpointLevels;

// Only one worker asks that rank for its pools.
TEST_F(KillCheckpointLevels, AStorageRankThatHasDiedIsAFailureOnAll) {
  options.onStorageRanks = true;
  Job job(MPI_COMM_WORLD, 0, 2, [serve = storageService()](MPI_Comm comm) {
    dieIf(worldRank() == 4);
    return serve(comm);
  });
  job.run([&] {
    Checkpoints checkpoints(job, options);
    save(checkpoints, 2, job.rank());
    expectSaved(checkpoints, 2, 3);
    EXPECT_THAT(job.lost(), testing::ElementsAre(4));
  });
  everyoneLives = false;
}

}  // namespace
}  // namespace ESR::Test
