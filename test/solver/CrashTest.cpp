// Power failures, which killing a process cannot show: the page cache keeps all that it wrote.
#include <fstream>
#include <random>

#include "iteration/Residuals.hpp"
#include "linalg/Views.hpp"
#include "solver/NvramPolicy.hpp"
#include "solver/SolveState.hpp"
#include "support/Scratch.hpp"
#include "support/Systems.hpp"

namespace ESR::Test {
namespace {

// After every write and persist, offers images of what a power failure could leave: all that was
// persisted, and none, all or a random choice of the other 8-byte words.
class CrashingDevice final : public Device {
 public:
  CrashingDevice(std::size_t size, std::function<void(const std::string&)> crash)
      : cached_(size, 'g'), lasting_(cached_), crash_(std::move(crash)) {}

  void write(std::size_t offset, ByteSpan bytes) override {
    std::memcpy(&cached_[offset], bytes.data, bytes.size);
    crashInSeveralWays();
  }
  void persist(std::size_t offset, std::size_t size) override {
    lasting_.replace(offset, size, cached_, offset, size);
    crashInSeveralWays();
  }
  bool isFast() const override { return true; }

 private:
  void crashInSeveralWays() {
    for (const unsigned keptInEight : {0, 8, 1, 4, 7}) {
      std::string image = lasting_;
      for (std::size_t word = 0; word < image.size(); word += 8) {
        if (random_() % 8 < keptInEight) image.replace(word, 8, cached_, word, 8);
      }
      crash_(image);
    }
  }

  std::string cached_;
  std::string lasting_;
  std::function<void(const std::string&)> crash_;
  std::mt19937 random_{9};
};

class PlainCrash : public testing::Test, protected IterationHooks {
 protected:
  void beforeProduct(const State& state) override {
    remember(state);
    generations->beforeProduct(state);
  }
  bool stillSaving(const State& state) override { return generations->stillSaving(state); }
  void nobodyIsSaving() override {
    generations->nobodyIsSaving();
    promised = generations->standing().iteration();
  }

  void solve(int iterationThatFails);

  void remember(const State& state) {
    const Slot& slot = state.vectors();
    for (const auto& [field, vectors] :
         {std::pair{Field::X, slot.x}, {Field::R, slot.r}, {Field::P, slot.p}}) {
      const auto* first = reinterpret_cast<const std::byte*>(vectors.data());
      truth[Records::vectors(field, state.scalars.iteration, 0)] =
          Bytes(first, first + grid.points() * sizeof(double));
    }
  }

  void examineImage(const std::string& image) {
    if (promised < 0) return;
    ++images;
    std::ofstream(directory.pathOf(name)) << image;
    const std::vector<FoundGeneration> found = generationsIn(examine(directory));
    const auto newest =
        std::find_if(found.begin(), found.end(), [](const auto& one) { return one.resumable(); });
    ASSERT_NE(newest, found.end());
    const int iteration = newest->description.scalars.iteration;
    ASSERT_GE(iteration, promised);
    for (const Field field : fieldsOf(ProtectedState::Full)) {
      const ShardKey key = Records::vectors(field, iteration, 0);
      ASSERT_EQ(directory.read(name, key), truth.at(key));
    }
  }

  Grid grid{6};
  Scratch scratch;
  LocalDirectory directory{{scratch.path, MediumKind::File, false, {}}};
  PoolName name{0, 1, 0};
  std::map<ShardKey, Bytes> truth;
  std::optional<Generations> generations;
  int promised = -1;  // the newest generation that the solver has been told is saved
  int images = 0;
};

void PlainCrash::solve(int iterationThatFails) {
  const Job job(MPI_COMM_SELF);
  const auto map = grid.map(asTeuchos(job.sharedComm()), Distribution::Contiguous);
  SolveState solve(job, Request(), SolveHistory(), {grid.matrix(map), grid.rhs(map)}, {});
  State& state = solve.state;
  setZero(state.vectors().x);
  computeResidual(solve.system, state.vectors().x, state.vectors().r);
  solve.system.iteration.restart(state);
  state.scalars.scale = state.scalars.residualNorm;

  const Description like{1, grid.points(), state.scalars, state.scalars.scale, {}};
  Shelving shelving{name, {"run", 5}, {}, {}, {}};
  reserveForGenerations(shelving, solve.system, like);
  auto device =
      std::make_unique<CrashingDevice>(shelving.plan.bytes(), [&](const std::string& image) {
        examineImage(image);
        if (state.scalars.iteration == iterationThatFails) throw std::runtime_error("I/O error");
      });
  shelving.sinks.push_back(makeLocalSink({std::move(device), shelving.plan}, false));
  generations.emplace(makeNvramPolicy(solve.system, std::move(shelving), like), 2,
                      ProtectedState::Full);
  remember(state);
  generations->open(state);
  promised = 0;

  solve.system.iteration.run(state, {0, 11, true}, *this);
  generations.reset();
}

TEST_F(PlainCrash, AfterAWriteErrorTheLastWholeGenerationIsNeverReleased) {
  solve(6);
  EXPECT_EQ(promised, 4);
}

TEST_F(PlainCrash, EveryImageOpensToAWholeGenerationThatIsNoOlderThanPromised) {
  solve(-1);
  EXPECT_EQ(promised, 10);
  EXPECT_GE(images, 5 * 5 * 16);  // generations, ways to crash, and steps in saving four records
}

TEST(PlainRecords, PoolsOfDifferentStampsNeverCombine) {
  Description description{2, 10, {7, {1}, {1}, {1}, {1}}, {1}, {}};
  const auto poolOf = [&](int shard, std::uint64_t stamp) {
    std::vector<ShardKey> keys{Records::rows(shard)};
    for (const Field field : fieldsOf(ProtectedState::Full))
      keys.push_back(Records::vectors(field, 7, shard));
    return FoundPool{
        {{0, 1, shard}, PoolHealth::Sound, "run", stamp, keys}, "", 0, 0, {description}};
  };
  EXPECT_TRUE(generationsIn({poolOf(0, 5), poolOf(1, 5)}).at(0).resumable());
  for (const FoundGeneration& generation : generationsIn({poolOf(0, 5), poolOf(1, 6)})) {
    EXPECT_FALSE(generation.resumable());
  }
}

}  // namespace
}  // namespace ESR::Test
