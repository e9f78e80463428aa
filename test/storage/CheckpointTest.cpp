#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <csetjmp>
#include <fstream>
#include <random>
#include <thread>

#include "ESR_Checkpoints.hpp"
#include "comm/Collectives.hpp"
#include "comm/Stopwatch.hpp"
#include "support/Ranks.hpp"
#include "support/Scratch.hpp"

extern "C" int countInC(const char* directory, int steps);

namespace ESR::Test {
namespace {

class CheckpointTest : public testing::Test {
 protected:
  CheckpointTest() { options.plainFiles = true; }
  ~CheckpointTest() override { MPI_Barrier(MPI_COMM_WORLD); }

  // As a new job would.
  Checkpoints& reopen() {
    checkpoints.reset();
    return checkpoints.emplace(MPI_COMM_WORLD, options);
  }

  std::vector<int> restored(const std::string& name) {
    const auto chunk = checkpoints->restore(name);
    if (!chunk) return {};
    const auto* first = static_cast<const int*>(chunk->first);
    return {first, first + chunk->second / sizeof(int)};
  }

  static std::vector<int> contents(int version, std::size_t size = 1000) {
    return std::vector<int>(size, 100 * version + worldRank());
  }

  void set(const std::string& name, const std::vector<int>& values) {
    void*& place = memory[name];
    if (sizes[name] != values.size())
      place = place == nullptr ? checkpoints->allocate(name, values.size() * sizeof(int))
                               : checkpoints->resize(name, values.size() * sizeof(int));
    sizes[name] = values.size();
    std::copy(values.begin(), values.end(), static_cast<int*>(place));
  }

  // Copying goes on in the background, so this waits for it.
  bool persistedReaches(std::size_t bytes) {
    for (const Stopwatch stopwatch; stopwatch.seconds() < 30; std::this_thread::yield()) {
      if (checkpoints->statistics().bytesPersisted >= bytes) return true;
    }
    return false;
  }

  void losePoolsOf(int owner) {
    checkpoints.reset();
    MPI_Barrier(MPI_COMM_WORLD);
    if (worldRank() == 0)
      std::filesystem::remove(options.directory + "/checkpoints/esr-1-" + std::to_string(owner) +
                              "-0.pool");
  }

  Scratch scratch;
  CheckpointOptions options{broadcast(MPI_COMM_WORLD, 0, scratch.path)};
  std::optional<Checkpoints> checkpoints;
  std::map<std::string, void*> memory;
  std::map<std::string, std::size_t> sizes;
};

TEST_F(CheckpointTest, AnyHistoryRestoresToItsLastCheckpoint) {
  int seed = 0;
  for (const PreCopy form :
       {PreCopy::None, PreCopy::AtOnce, PreCopy::Delayed, PreCopy::Predicted}) {
    for (const bool protection : {false, true}) {
      options.preCopy = form;
      options.pageProtection = protection;
      options.buddies = ++seed % 3 == 0 ? 0 : 1;
      options.buddyPeriod = 1 + seed % 2;
      reopen().discard();
      memory.clear();
      sizes.clear();
      std::mt19937 random(seed);
      std::map<std::string, std::vector<int>> now;
      std::map<std::string, std::vector<int>> saved;
      for (int action = 1; action <= 50; ++action) {
        const std::string name(1, static_cast<char>('a' + random() % 3));
        const unsigned choice = random() % 10;
        if (choice < 6 || now.count(name) == 0) {
          set(name, now[name] = contents(action, 1 + 40000 * (random() % 3)));
          if (choice % 2 == 0) checkpoints->written(name);
        } else if (choice == 6) {
          checkpoints->remove(name);
          now.erase(name);
          memory.erase(name);
          sizes.erase(name);
        } else {
          checkpoints->checkpoint();
          saved = now;
        }
      }
      reopen();
      for (const char* name : {"a", "b", "c"})
        EXPECT_EQ(restored(name), saved[name]) << "seed " << seed;
    }
  }
}

TEST_F(CheckpointTest, UnchangedChunksAreNotCopiedAgain) {
  reopen();
  std::vector<int> attached = contents(1);
  checkpoints->attach("attached", attached.data(), attached.size() * sizeof(int));
  set("other", contents(2));
  checkpoints->checkpoint();
  checkpoints->written("other");
  checkpoints->checkpoint();
  EXPECT_EQ(checkpoints->statistics().bytesPersisted, 2000 * sizeof(int));
  attached[7] = -1;
  checkpoints->checkpoint();
  EXPECT_EQ(checkpoints->statistics().bytesPersisted, 3000 * sizeof(int));
  checkpoints.reset();
}

TEST_F(CheckpointTest, OneChunkAloneLeavesTheOthersAsTheyWereSavedOrRestored) {
  reopen();
  set("a", contents(1));
  set("b", contents(1));
  checkpoints->checkpoint();
  set("a", contents(2));
  set("b", contents(2));
  checkpoints->checkpoint("a");
  reopen();
  EXPECT_EQ(restored("a"), contents(2));
  EXPECT_TRUE(
      throwsWith<InvalidInput>("restore \"b\" before", [&] { checkpoints->checkpoint("a"); }));
  *static_cast<int*>(checkpoints->restore("b")->first) = -1;
  checkpoints->checkpoint("a");
  reopen();
  EXPECT_EQ(restored("b"), contents(1));
}

TEST_F(CheckpointTest, AWriteAfterThePreCopyIsNotMissed) {
  for (const bool protection : {false, true}) {
    options.preCopy = PreCopy::AtOnce;
    options.pageProtection = protection;
    auto* values = static_cast<int*>(reopen().allocate("a", 1000 * sizeof(int)));
    values[0] = 1;
    checkpoints->written("a");
    EXPECT_TRUE(persistedReaches(1));
    values[999] = 2;
    checkpoints->checkpoint();
    reopen();
    EXPECT_EQ(restored("a").at(999), 2);
  }
}

TEST_F(CheckpointTest, ALostPoolFallsBackToTheBuddysOlderVersionOnAllRanks) {
  if (worldSize() == 1) GTEST_SKIP() << "needs a buddy";
  options.buddies = 1;
  options.buddyPeriod = 3;
  reopen();
  for (int version = 1; version <= 6; ++version) {
    set("a", contents(version));
    checkpoints->written("a");
    checkpoints->checkpoint();
  }
  losePoolsOf(1);
  reopen();
  EXPECT_EQ(restored("a"), contents(4));
}

TEST_F(CheckpointTest, DamageToTheLastVersionOnOneRankSendsAllToTheOneBefore) {
  options.preCopy = PreCopy::None;
  reopen();
  for (const int version : {1, 2}) {
    set("a", contents(version));
    checkpoints->checkpoint();
  }
  checkpoints.reset();
  if (worldRank() == 0) {
    std::fstream file(options.directory + "/checkpoints/esr-1-0-0.pool");
    const std::string image(std::istreambuf_iterator<char>(file), {});
    file.seekp(static_cast<std::streamoff>(
        image.find(std::string(reinterpret_cast<const char*>(contents(2).data()), 64))))
        << 'x';
  }
  reopen();
  EXPECT_EQ(restored("a"), contents(1));
}

TEST_F(CheckpointTest, PartsStayUntilPassedInCaseTheMissingPoolComesBack) {
  if (worldSize() == 1) GTEST_SKIP() << "needs other parts";
  const std::filesystem::path pools = options.directory + "/checkpoints";
  const auto rename = [&](const char* from, const char* to) {
    checkpoints.reset();
    MPI_Barrier(MPI_COMM_WORLD);
    if (worldRank() == 0) std::filesystem::rename(pools / from, pools / to);
  };
  const auto runFromNothing = [&](int versions) {
    memory.clear();
    sizes.clear();
    EXPECT_FALSE(reopen().restore("a"));
    for (int version = 1; version <= versions; ++version) {
      set("a", contents(version));
      checkpoints->checkpoint();
    }
  };
  runFromNothing(5);
  rename("esr-1-1-0.pool", "away");
  runFromNothing(2);
  rename("away", "esr-1-1-0.pool");
  reopen();
  EXPECT_EQ(restored("a"), contents(5));

  rename("esr-1-1-0.pool", "away");
  reopen();
  EXPECT_EQ(restored("a"), contents(2));
  for (int version = 3; version <= 5; ++version) {
    EXPECT_TRUE(std::filesystem::exists(pools / "esr-1-0-0.pool"));
    checkpoints->checkpoint();
    MPI_Barrier(MPI_COMM_WORLD);
  }
  EXPECT_FALSE(std::filesystem::exists(pools / "esr-1-0-0.pool"));
}

TEST_F(CheckpointTest, AFileThatCannotBeReadOutlivesADiscard) {
  const std::string path = options.directory + "/checkpoints/esr-1-0-0.pool";
  if (worldRank() == 0) {
    std::filesystem::create_directory(options.directory + "/checkpoints");
    std::ofstream(path) << "what is left of a pool";
  }
  reopen();
  set("a", contents(1));
  checkpoints->checkpoint();
  checkpoints->discard();
  EXPECT_TRUE(std::filesystem::exists(path));
}

TEST_F(CheckpointTest, RanksOfOneNodeMayHaveDifferentDirectories) {
  options.directory += "/socket" + std::to_string(worldRank() % 2);
  reopen();
  set("a", contents(1));
  checkpoints->checkpoint();
  options.directory.back() = static_cast<char>('0' + (worldRank() + 1) % std::min(2, worldSize()));
  reopen();
  EXPECT_EQ(restored("a"), contents(1));
}

TEST_F(CheckpointTest, NoRankRemovesTheDirectoryOnceADiscardHasReturnedOnAny) {
  const std::string directory = options.directory + "/checkpoints";
  reopen();
  int removed = 0;
  for (int round = 0; round < 300; ++round) {
    checkpoints->discard();
    if (worldRank() == round % worldSize()) mkdir(directory.c_str(), 0700);
    MPI_Barrier(MPI_COMM_WORLD);
    removed += std::filesystem::exists(directory) ? 0 : 1;
  }
  EXPECT_EQ(removed, 0);
}

TEST_F(CheckpointTest, AnotherNumberOfRanksReadsWhatEachSaved) {
  reopen();
  set("a", contents(1));
  checkpoints->checkpoint();
  checkpoints.reset();
  MPI_Barrier(MPI_COMM_WORLD);
  if (worldRank() != 0) return;
  Checkpoints alone(MPI_COMM_SELF, options);
  EXPECT_EQ(alone.savedRanks(), worldSize());
  const auto chunks = alone.read("a", {worldSize() - 1, worldSize()});
  EXPECT_EQ(loadUnaligned<int>(chunks[0].value().data()), 100 + worldSize() - 1);
  EXPECT_FALSE(chunks[1]);
  EXPECT_TRUE(worldSize() == 1 ||
              throwsWith<InvalidInput>("use read()", [&] { alone.restore("a"); }));
}

TEST_F(CheckpointTest, BadCallsAreOneErrorOnAllRanksAndLoseNothing) {
  reopen();
  set("a", contents(1));
  checkpoints->checkpoint();
  EXPECT_THROW(checkpoints->allocate("a", 1), InvalidInput);
  EXPECT_THROW(checkpoints->written("b"), InvalidInput);
  // As the host sees a device's memory.
  void* unreadable = mmap(nullptr, 8, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_TRUE(
      throwsWith<InvalidInput>("on a device", [&] { checkpoints->attach("b", unreadable, 8); }));
  munmap(unreadable, 8);
  EXPECT_TRUE(throwsWith<InvalidInput>(
      "the one before stands", [&] { checkpoints->checkpoint(worldRank() == 0 ? "b" : "a"); }));
  options.runName = "another";
  EXPECT_TRUE(throwsWith<InvalidInput>("belongs to the run", [&] { reopen(); }));
  options.runName = "default";
  int small = 0;
  reopen().attach("a", &small, sizeof(small));
  EXPECT_TRUE(throwsWith<InvalidInput>("another size", [&] { checkpoints->restore("a"); }));
  checkpoints->remove("a");
  EXPECT_EQ(restored("a"), contents(1));
}

TEST_F(CheckpointTest, ASystemCallFailsOnAProtectedChunkUnlessAnnounced) {
  options.pageProtection = true;
  void* chunk = reopen().allocate("a", 8);
  checkpoints->checkpoint();
  const int zeros = open("/dev/zero", O_RDONLY);
  EXPECT_EQ(read(zeros, chunk, 8), -1);
  checkpoints->willWrite("a");
  EXPECT_EQ(read(zeros, chunk, 8), 8);
  close(zeros);
}

TEST_F(CheckpointTest, AProgramInCGoesOnFromItsLastCheckpoint) {
  EXPECT_EQ(countInC(options.directory.c_str(), 3), 3);
  EXPECT_EQ(countInC(options.directory.c_str(), 2), 5);
  EXPECT_EQ(countInC("", 1), -1);
}

// Launched alone by failure/scenarios.py, as the handler must be there first.
sigjmp_buf afterFault;

using KillCheckpoints = CheckpointTest;

TEST_F(KillCheckpoints, AnEarlierHandlerStillGetsOtherFaults) {
  std::signal(SIGSEGV, [](int) { siglongjmp(afterFault, 1); });
  options.pageProtection = true;
  auto* ours = static_cast<volatile char*>(reopen().allocate("a", 8));
  checkpoints->checkpoint();
  auto* foreign =
      static_cast<volatile char*>(mmap(nullptr, 8, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (sigsetjmp(afterFault, 1) == 0) {
    *ours = 1;
    *foreign = 1;
    FAIL() << "no fault";
  }
  EXPECT_EQ(*ours, 1);
}

}  // namespace
}  // namespace ESR::Test
