#pragma once

#include <functional>
#include <string>
#include <vector>

namespace ESR::Bench {

struct Options {
  std::string pools;  // directories of the benchmark's own
  std::string files;
  int repeats = 5;
  double scale = 1;
};

struct Contender {
  std::string name;
  std::function<double()> seconds;  // of one run
};

// Collective. Runs them in interleaved rounds, and prints each one's time over the first's.
void compare(const std::string& title, const std::vector<Contender>& contenders, int repeats);

void runWrites(const Options& options);
void runWalk(const Options& options);
void runBlur(const Options& options);
void runProduct(const Options& options);
void runLookups(const Options& options);

}  // namespace ESR::Bench
