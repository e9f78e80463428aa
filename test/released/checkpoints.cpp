// Written against ESR 0.1.0. Never edit this file.
#include <ESR_Checkpoints.hpp>
#include <cstring>

#include "parts.hpp"

namespace {

constexpr int writers = 3;
constexpr int steps = 3;

std::vector<double> fieldOf(int rank, int step) {
  std::vector<double> field(40 + 10 * rank);
  for (std::size_t i = 0; i < field.size(); ++i) field[i] = 1000.0 * rank + 100.0 * step + i / 8.0;
  return field;
}

bool holds(const void* memory, std::size_t size, const std::vector<double>& field) {
  return size == field.size() * sizeof(double) && std::memcmp(memory, field.data(), size) == 0;
}

ESR::CheckpointOptions optionsFor(const std::string& directory, bool plain) {
  ESR::CheckpointOptions options{directory};
  CHECK(options.directory == directory && options.runName == "default" && !options.plainFiles);
  CHECK(options.preCopy == ESR::PreCopy::Predicted && !options.pageProtection);
  CHECK(options.buddies == 0 && options.buddyPeriod == 1 && options.bytesPerSecond == 0);
  options.runName = "from C++";
  options.plainFiles = plain;
  options.buddies = 1;
  return options;
}

void write(const ESR::CheckpointOptions& options) {
  ESR::Checkpoints checkpoints(MPI_COMM_WORLD, options);
  CHECK(checkpoints.savedRanks() == 0 && !checkpoints.hasOnlyParts());
  const std::size_t size = fieldOf(worldRank(), 0).size() * sizeof(double);
  CHECK(*static_cast<double*>(checkpoints.allocate("field", sizeof(double))) == 0);
  void* field = checkpoints.resize("field", size);
  checkpoints.allocate("scratch", 8);
  checkpoints.remove("scratch");
  int step = 0;
  checkpoints.attach("step", &step, sizeof(step));
  while (step < steps) {
    ++step;
    checkpoints.willWrite("field");
    std::memcpy(field, fieldOf(worldRank(), step).data(), size);
    checkpoints.written("field");
    checkpoints.poll();
    checkpoints.checkpoint();
  }
  const ESR::CheckpointStatistics statistics = checkpoints.statistics();
  CHECK(statistics.secondsBlocked > 0 && statistics.bytesPersisted >= steps * size);
  CHECK(statistics.bytesSent >= size);
}

void read(const ESR::CheckpointOptions& options, int ranks) {
  ESR::Checkpoints checkpoints(MPI_COMM_WORLD, options);
  CHECK(checkpoints.savedRanks() == ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    const std::vector<std::optional<ESR::Bytes>> saved = checkpoints.read("field", {rank});
    CHECK(saved.at(0) && holds(saved[0]->data(), saved[0]->size(), fieldOf(rank, steps)));
  }
  if (ranks == worldSize()) {
    int step = 0;
    checkpoints.attach("step", &step, sizeof(step));
    CHECK(checkpoints.restore("step") && step == steps);
    const std::optional<std::pair<void*, std::size_t>> field = checkpoints.restore("field");
    CHECK(field && holds(field->first, field->second, fieldOf(worldRank(), steps)));
    CHECK(!checkpoints.restore("scratch"));
    checkpoints.checkpoint("step");
  } else {
    CHECK(throws<ESR::InvalidInput>([&] { checkpoints.restore("field"); }));
  }
  checkpoints.discard();
}

}  // namespace

void writeCheckpoints(const std::string& directory, bool plain) {
  CHECK(worldSize() == writers);
  write(optionsFor(directory, plain));
}

void readCheckpoints(const std::string& directory, bool plain) {
  read(optionsFor(directory, plain), writers);
}

void useCheckpoints(const std::string& directory, bool plain) {
  using ESR::PreCopy;
  int round = 0;
  for (const PreCopy preCopy :
       {PreCopy::None, PreCopy::AtOnce, PreCopy::Delayed, PreCopy::Predicted}) {
    // In the order of the members, as an application may give them.
    const ESR::CheckpointOptions options{directory + std::to_string(round),
                                         "a run",
                                         plain || round > 0,
                                         preCopy,
                                         1,
                                         1,
                                         1e9,
                                         round == 1};
    write(options);
    MPI_Barrier(MPI_COMM_WORLD);
    read(options, worldSize());
    ++round;
  }
}
