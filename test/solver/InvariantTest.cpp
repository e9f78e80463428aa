// The two invariants of CG: after a power failure without flushes, and against flipped bits.
#include <fstream>
#include <random>

#include "Fixture.hpp"
#include "comm/Wire.hpp"
#include "iteration/Audit.hpp"
#include "methods/FixedPoint.hpp"
#include "methods/Gmres.hpp"
#include "methods/Minres.hpp"

namespace ESR::Test {
namespace {

// Memory behind a cache, whose lines reach it when they are flushed or by chance.
class CachedMemory final : public Device {
 public:
  explicit CachedMemory(std::size_t size)
      : cached(PoolFormat::aligned(size), std::byte{0}), lasting(cached) {}

  void write(std::size_t offset, ByteSpan bytes) override {
    std::copy_n(bytes.data, bytes.size, &cached[offset]);
  }
  void persist(std::size_t offset, std::size_t size) override {
    std::copy_n(&cached[offset], size, &lasting[offset]);
  }
  std::byte* memory() override { return cached.data(); }
  bool isFast() const override { return true; }

  void evict(double chance, std::mt19937& random) {
    for (std::size_t line = 0; line < cached.size(); line += PoolFormat::alignment) {
      if (std::bernoulli_distribution(chance)(random)) persist(line, PoolFormat::alignment);
    }
  }

  Bytes cached;
  Bytes lasting;
};

class PlainInvariant : public testing::Test, protected IterationHooks {
 protected:
  void SetUp() override {
    if (hasDeviceMemory) GTEST_SKIP() << "needs the vectors on the host";
  }

  void beforeProduct(const State& state) override { solve->generations->beforeProduct(state); }
  bool stillSaving(const State& state) override { return solve->generations->stillSaving(state); }
  void nobodyIsSaving() override {
    solve->generations->nobodyIsSaving();
    remember();
  }
  // Now and then nothing is evicted for so long that a slot holds a whole version that is stale.
  void iterated(const Scalars& scalars) override {
    device->evict(scalars.iteration % 16 > 8 && chance == 1 ? 0 : chance, random);
  }

  void remember() {
    const Generation& standing = solve->generations->standing();

    std::vector<double>& values = contents[standing.iteration()];
    values.clear();
    for (const Columns& vectors : *standing.slot)
      values.insert(values.end(), vectors.data(), vectors.data() + grid.points());
    places[standing.iteration()] = *standing.slot;
  }

  void solveUntil(int iteration, int period) {
    solve = solveFor(job, grid);
    contents.clear();
    const auto makeDevice = [&](std::size_t bytes) {
      auto memory = std::make_unique<CachedMemory>(bytes);
      device = memory.get();
      return memory;
    };
    saveOn(makeDevice, *solve, period, true);
    remember();
    solve->system.iteration->runFor(iteration, solve->state, {}, *this);
  }

  // Of the last three versions, judged by comparing the bytes. -1 if there is none.
  int newestWholeVersion() const {
    int left = 3;
    for (auto version = contents.rbegin(); version != contents.rend() && left-- > 0; ++version) {
      const Slot& slot = places.at(version->first);
      std::vector<double> found;
      for (const Columns& vectors : slot) {
        const auto* first = reinterpret_cast<const double*>(
            device->lasting.data() +
            (reinterpret_cast<const std::byte*>(vectors.data()) - device->cached.data()));
        found.insert(found.end(), first, first + grid.points());
      }
      if (found == version->second) return version->first;
    }
    return -1;
  }

  Grid grid{12};
  Job job{MPI_COMM_SELF};
  Scratch scratch;
  std::mt19937 random{3};
  double chance = 0;
  CachedMemory* device = nullptr;
  std::unique_ptr<SolveState> solve;
  std::map<int, std::vector<double>> contents;
  std::map<int, Slot> places;
};

TEST_F(PlainInvariant, EveryCrashImageResumesFromItsNewestWholeVersionOrStartsAfresh) {
  int withWhole = 0;
  int without = 0;
  int walkedBack = 0;
  while (withWhole < 500) {
    chance = std::array{0.3, 0.8, 0.95, 0.99, 1.0}.at(random() % 5);
    solveUntil(1 + static_cast<int>(random() % 40), 1 + static_cast<int>(random() % 2));
    std::ofstream(scratch.path + "/esr-1-0-0.pool")
        .write(reinterpret_cast<const char*>(device->lasting.data()),
               static_cast<std::streamsize>(device->lasting.size()));

    const std::unique_ptr<SolveState> next = solveFor(job, grid);
    const bool resumed = loadFurthestGeneration(searchIn(scratch.path, *next), *next);
    const int expected = newestWholeVersion();
    ASSERT_EQ(resumed ? next->state.scalars.iteration : -1, expected);
    ++(resumed ? withWhole : without);
    walkedBack += resumed && expected < contents.rbegin()->first ? 1 : 0;
    IterationHooks none;
    ASSERT_EQ(next->system.iteration->run(next->state, {}, none), StopReason::Converged);
    ASSERT_LE(trueResidual(next->system, next->state.solution()).relative, 1.5e-8);
  }
  EXPECT_GT(without, 50);
  EXPECT_GT(walkedBack, 50);
}

TEST_F(PlainInvariant, TheVersionOfAStopLastsWithoutAnyEviction) {
  solveUntil(7, 2);
  EXPECT_EQ(newestWholeVersion(), -1);
  solve->generations->saveInFull(solve->state, MPI_COMM_SELF);
  remember();
  EXPECT_EQ(newestWholeVersion(), 7);
}

class BitFlipper final : public IterationHooks {
 public:
  void beforeProduct(const State& state) override {
    if (state.scalars.iteration != iteration || std::exchange(done, true) ||
        worldRank() != worldSize() - 1)
      return;
    double& value = state.vectors()[vector](row, 0);
    auto bits = loadUnaligned<std::uint64_t>(reinterpret_cast<const std::byte*>(&value));
    storeUnaligned(reinterpret_cast<std::byte*>(&value), bits ^ std::uint64_t{1} << bit);
  }

  int vector = 0;
  unsigned bit = 0;
  int iteration = 0;
  int row = 0;
  bool done = false;
};

TEST(Audit, AFlippedExponentBitIsReportedWithinOneIntervalOrDoesNoHarm) {
  const Job job(MPI_COMM_WORLD);
  const Grid grid{14};
  constexpr int interval = 5;
  IterationHooks none;
  const std::unique_ptr<SolveState> clean = solveFor(job, grid, interval);
  ASSERT_EQ(runAudited(*clean, none, [] { FAIL() << "a false alarm"; }), StopReason::Converged);
  const int iterations = clean->state.scalars.iteration;

  std::mt19937 random(4);

  for (const int vector : {Cg::X, Cg::R, Cg::P}) {
    for (unsigned bit = 52; bit < 63; ++bit) {
      for (const int iteration :
           {1 + static_cast<int>(random() % (iterations / 2)), iterations - 1}) {
        const std::unique_ptr<SolveState> solve = solveFor(job, grid, interval);
        int alarms = 0;
        BitFlipper flipper;
        flipper.vector = vector;
        flipper.bit = bit;
        flipper.iteration = iteration;
        flipper.row = static_cast<int>(random() % 30);
        EXPECT_EQ(runAudited(*solve, flipper, [&] { ++alarms; }), StopReason::Converged);
        EXPECT_LE(trueResidual(solve->system, solve->state.solution()).relative, 1.5e-8);
        EXPECT_LE(solve->state.scalars.iteration, iterations + interval + 1);
        // At the very end r and p are so small that many a flip changes nothing.
        EXPECT_TRUE(alarms == 1 || iteration == iterations - 1) << "bit " << bit;
        EXPECT_THAT(solve->history.corruptions,
                    testing::AnyOf(testing::IsEmpty(),
                                   testing::ElementsAre(testing::Le(iteration + interval))));
      }
    }
  }
}

// A flip in d changes the direction alone, and the next step leaves no trace of it.
TEST(Audit, BiCGStabRaisesNoFalseAlarmAndAFlipIsUndoneOrDoesNoHarm) {
  const Job job(MPI_COMM_WORLD);
  for (const int vector : {-1, 0, 1, 2, 3}) {
    const std::unique_ptr<SolveState> solve = solveFor(job, Grid{14}, 5, BiCGStab::method());
    BitFlipper flipper;
    flipper.vector = vector;
    flipper.bit = 54;
    flipper.iteration = vector < 0 ? -1 : 7;
    flipper.row = 20;
    int alarms = 0;
    EXPECT_EQ(runAudited(*solve, flipper, [&] { ++alarms; }), StopReason::Converged);
    EXPECT_EQ(alarms, vector < 0 || vector == BiCGStab::D ? 0 : 1) << "vector " << vector;
    EXPECT_LE(trueResidual(solve->system, solve->state.solution()).relative, 1.5e-8);
  }
}

TEST(Audit, TheOtherMethodsRaiseNoFalseAlarmAndUndoAFlip) {
  const Job job(MPI_COMM_WORLD);
  const std::vector<std::tuple<const Method*, int, int>> cases{
      {&Gmres::method(), -1, 0},         {&Gmres::method(), Gmres::X, 1},
      {&Gmres::method(), Gmres::R, 1},   {&Minres::method(), -1, 0},
      {&Minres::method(), Minres::X, 1}, {&Minres::method(), Minres::U, 1},
      {&Minres::method(), Minres::W, 1}, {&FixedPoint::method(), -1, 0}};
  for (const auto& [method, vector, expected] : cases) {
    const std::unique_ptr<SolveState> solve = solveFor(job, Grid{14}, 5, *method);
    solve->history.settings.stopping.maximumIterations = 100000;
    BitFlipper flipper;
    flipper.vector = vector;
    flipper.bit = 62;
    flipper.iteration = vector < 0 ? -1 : 7;
    flipper.row = 20;
    int alarms = 0;
    EXPECT_EQ(runAudited(*solve, flipper, [&] { ++alarms; }), StopReason::Converged);
    EXPECT_EQ(alarms, expected) << method->name << ", vector " << vector;
    const Columns& x = solve->state.vectors()[method->hasCycles ? Method::latest : 0];
    EXPECT_LE(trueResidual(solve->system, x).relative, 1.5e-8);
  }
}

// Plain Gram–Schmidt loses all orthogonality as the residual falls.
TEST(Arnoldi, TheBasisStaysOrthonormalDownToTheRounding) {
  const Job job(MPI_COMM_WORLD);
  const std::unique_ptr<SolveState> solve = solveFor(job, Grid{14});
  System& system = solve->system;
  Arnoldi arnoldi({system.product, system.preconditioner, system.map, system.comm, 1, &system.b});
  PerColumn measure;
  Arnoldi::Matrices matrices = arnoldi.begin(*system.b, measure);
  while (matrices[0].residualNorm() > 1e-17 * matrices[0].startNorm()) {
    ASSERT_FALSE(arnoldi.extend(matrices, {true}, false, [&](PerColumn& sums) {
      sumOverRanks(system.comm, sums);
      return true;
    }));
  }
  EXPECT_TRUE(arnoldi.isOrthonormal(matrices, 1e-12));
  EXPECT_FALSE(arnoldi.isOrthonormal(matrices, 1e-18));
  EXPECT_TRUE(arnoldi.satisfiesRelation(matrices, 1e-13));
}

}  // namespace
}  // namespace ESR::Test
