// Times a CG iteration on Kokkos' default device, against a copy and, with CUDA, cuSPARSE.
#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdio>
#include <functional>

#include "Problems.hpp"
#include "Solvers.hpp"

namespace ESR::Kernels::Bench {
namespace {

struct Options {
  int rounds = 7;
  int iterations = 100;
  double scale = 1;
};

double secondsOf(const std::function<void()>& work) {
  Kokkos::fence();
  const Kokkos::Timer timer;
  work();
  Kokkos::fence();
  return timer.seconds();
}

double medianOf(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

// Read and written, in a second.
double bytesCopied(const Options& options) {
  const auto count = static_cast<std::size_t>(1 + std::pow(512 * options.scale, 3));
  const Vector from("from", count);
  const Vector to("to", count);
  Kokkos::deep_copy(from, 1.0 / 3);
  std::vector<double> times(2 * options.rounds + 1);
  for (double& time : times) time = secondsOf([&] { Kokkos::deep_copy(to, from); });
  return 2.0 * sizeof(double) * count / medianOf(times);
}

System onDevice(const HostSystem& system) {
  using Device::toDevice;
  return {toDevice<Space>("starts", system.starts), toDevice<Space>("columns", system.columns),
          toDevice<Space>("values", system.values),
          toDevice<Space>("inverse diagonal", system.inverseDiagonal),
          toDevice<Space>("b", system.b)};
}

double relativeDifference(const Vector& x, const std::vector<double>& reference) {
  const std::vector<double> values = Device::toHost(x);
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    difference += (values[i] - reference[i]) * (values[i] - reference[i]);
    size += reference[i] * reference[i];
  }
  return std::sqrt(difference / size);
}

struct Candidate {
  std::unique_ptr<Solver> solver;
  double setUp = 0;
  std::vector<double> iterations;  // the time of one, in each round
  std::vector<double> products;
};

// The first is the one that the others are compared with.
std::vector<Candidate> candidatesFor(const System& system) {
  std::vector<Candidate> candidates;
#ifdef KOKKOS_ENABLE_CUDA
  candidates.emplace_back().solver = makeCusparseCg(system);
#endif
  for (const bool copiesMatrix : {false, true}) {
    makeFusedCg(system, copiesMatrix);  // which loads the kernels
    Candidate& candidate = candidates.emplace_back();
    candidate.setUp = secondsOf([&] { candidate.solver = makeFusedCg(system, copiesMatrix); });
  }
  return candidates;
}

void timeRound(Candidate& candidate, int calls) {
  const auto secondsOfOne = [&](void (Solver::*call)()) {
    const double seconds = secondsOf([&] {
      for (int i = 0; i < calls; ++i) (*candidate.solver.*call)();
    });
    return seconds / calls;
  };
  candidate.solver->start();
  candidate.iterations.push_back(secondsOfOne(&Solver::iterate));
  candidate.products.push_back(secondsOfOne(&Solver::multiply));
}

// Returns whether all found the same x.
bool compareOn(const Problem& problem, const Options& options, double bandwidth) {
  const System system = onDevice(systemOf(problem));
  std::vector<Candidate> candidates = candidatesFor(system);
  for (int round = 0; round < options.rounds; ++round) {
    for (Candidate& candidate : candidates) timeRound(candidate, options.iterations);
  }
  std::printf("%s: %d rows, %zu entries\n", problem.name.c_str(), system.rows(),
              system.values.size());
  const Candidate& first = candidates.front();
  const std::vector<double> reference = Device::toHost(first.solver->solution());
  bool agree = true;
  for (const auto& [solver, setUp, iterations, products] : candidates) {
    const double time = medianOf(iterations);
    const auto [least, most] = std::minmax_element(iterations.begin(), iterations.end());
    const double difference = relativeDifference(solver->solution(), reference);
    agree = agree && difference < 1e-8;
    std::printf("  %-20s %7.1f (%.1f to %.1f) %.2f, product %.1f %.2f", solver->name().c_str(),
                1e6 * time, 1e6 * *least, 1e6 * *most, time / medianOf(first.iterations),
                1e6 * medianOf(products), medianOf(products) / medianOf(first.products));
    if (solver->bytesMoved() > 0) {
      std::printf(", set-up %.0f, %.0f%% of a copy's bandwidth, x differs by %.0e", 1e6 * setUp,
                  100 * solver->bytesMoved() / time / bandwidth, difference);
    }
    std::printf("\n");
  }
  return agree;
}

int run(const Options& options) {
  const double bandwidth = bytesCopied(options);
  std::printf(
      "%s, where a copy moves %.0f GB/s. Median microseconds of an iteration and of its "
      "product alone, each also over the first solver's:\n",
      Space::name(), 1e-9 * bandwidth);
  bool agree = true;
  for (Problem problem : standardProblems()) {
    problem.side = std::max(8, static_cast<int>(options.scale * problem.side));
    agree = compareOn(problem, options, bandwidth) && agree;
  }
  if (!agree) std::fprintf(stderr, "bench_kernels: the solutions differ\n");
  return agree ? 0 : 1;
}

}  // namespace
}  // namespace ESR::Kernels::Bench

int main(int argc, char** argv) try {
  ESR::Kernels::Bench::Options options;
  CLI::App app("Times a CG iteration with the kernels for devices");
  app.option_defaults()->always_capture_default();
  app.add_option("--rounds", options.rounds, "Interleaved rounds")->check(CLI::Range(1, 1000));
  app.add_option("--iterations", options.iterations, "In each round")->check(CLI::Range(1, 200));
  app.add_option("--scale", options.scale, "Of the grids' sides")->check(CLI::Range(0.01, 2.0));
  CLI11_PARSE(app, argc, argv);
  const Kokkos::ScopeGuard kokkos;
  return ESR::Kernels::Bench::run(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_kernels: %s\n", error.what());
  return 1;
}
