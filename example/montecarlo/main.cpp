// usage: montecarlo DIRECTORY [LOOKUPS [POINTS]]
//
// Cross-section lookups that flush only their tallies, after Yang et al., "Algorithm-Directed Crash
// Consistence in Non-Volatile Memory for HPC". Kill it, or cut the power, and run it again: the
// result is that of an undisturbed run, to the last bit.
#include <cinttypes>
#include <cstdio>

#include "SavedTallies.hpp"

int main(int argc, char** argv) try {
  if (argc < 2) throw std::invalid_argument("usage: montecarlo DIRECTORY [LOOKUPS [POINTS]]");
  const long long lookups = argc > 2 ? std::stoll(argv[2]) : 15000000;
  const int points = argc > 3 ? std::stoi(argv[3]) : 11303;
  if (lookups < 1 || points < 2) throw std::invalid_argument("it needs a lookup and two points");

  // A run with other numbers gets a pool of its own.
  SavedTallies saved(argv[1], std::to_string(lookups) + "-lookups-" + std::to_string(points));
  std::printf("resumed at lookup %" PRIu64 "\n", saved.load().lookups);
  std::fflush(stdout);
  const Tallies tallies = simulate(Reactor(points), saved.load(), lookups,
                                   [&](const Tallies& now) { saved.save(now); });
  for (int k = 0; k < interactions; ++k)
    std::printf("interaction %d: %" PRIu64 " times, %.17g\n", k, tallies.counts[k],
                tallies.sums[k]);
  saved.discard();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
