// Power failures, which killing a process cannot show: the page cache keeps all that it wrote.
#include <fstream>
#include <random>

#include "Fixture.hpp"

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
    for (const int index : {Cg::X, Cg::R, Cg::P}) {
      const auto* first = reinterpret_cast<const std::byte*>(state.vectors()[index].data());
      truth[Records::vector(Cg::method(), {index}, state.scalars, 0)] =
          Bytes(first, first + grid.points() * sizeof(double));
    }
    solving->generations->beforeProduct(state);
  }
  bool stillSaving(const State& state) override { return solving->generations->stillSaving(state); }
  void nobodyIsSaving() override {
    solving->generations->nobodyIsSaving();
    promised = solving->generations->standing().iteration();
  }

  void solve(int iterationThatFails) {
    const auto crash = [&](const std::string& image) {
      examineImage(image);
      if (solving->state.scalars.iteration == iterationThatFails)
        throw std::runtime_error("I/O error");
    };
    saveOn([&](std::size_t bytes) { return std::make_unique<CrashingDevice>(bytes, crash); },
           *solving, 2, false);
    promised = 0;
    solving->system.iteration->run(solving->state, {0, 11, true}, *this);
  }

  void examineImage(const std::string& image) {
    if (promised < 0) return;
    ++images;
    std::ofstream(scratch.path + "/esr-1-0-0.pool") << image;
    const VersionSearch search = searchIn(scratch.path, *solving);
    const auto newest = std::find_if(search.versions().begin(), search.versions().end(),
                                     [](const auto& one) { return one.missingShards.empty(); });
    ASSERT_NE(newest, search.versions().end());
    const Scalars scalars = descriptionOf(*newest).scalars;
    ASSERT_GE(scalars.iteration, promised);
    for (const int index : {Cg::X, Cg::R, Cg::P}) {
      const ShardKey key = Records::vector(Cg::method(), {index}, scalars, 0);
      ASSERT_EQ(search.records().fetch(newest->stamp, {key}).front(), truth.at(key));
    }
  }

  static constexpr int lag = hasDeviceMemory ? 1 : 0;  // half a period, for the way to the host
  Grid grid{6};
  Scratch scratch;
  Job job{MPI_COMM_SELF};
  std::unique_ptr<SolveState> solving = solveFor(job, grid);
  std::map<ShardKey, Bytes> truth;
  int promised = -1;  // the newest generation that the solver has been told is saved
  int images = 0;
};

TEST_F(PlainCrash, AfterAWriteErrorTheLastWholeGenerationIsNeverReleased) {
  solve(6 + lag);
  EXPECT_EQ(promised, 4);
}

TEST_F(PlainCrash, EveryImageOpensToAWholeGenerationThatIsNoOlderThanPromised) {
  solve(-1);
  EXPECT_EQ(promised, 10 - 2 * lag);
  EXPECT_GE(images,
            (5 - lag) * 5 * 16);  // generations, ways to crash, and steps in saving four records
}

}  // namespace
}  // namespace ESR::Test
