// Times the file cache and the arrays in pools. doc/performance.md describes the suites.
#include <linux/magic.h>
#include <sys/vfs.h>

#include <CLI/CLI.hpp>
#include <filesystem>

#include "Suites.hpp"
#include "comm/Collectives.hpp"

namespace ESR::Bench {
namespace {

std::string medianAndRange(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  std::array<char, 64> text{};
  const double median = (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
  std::snprintf(text.data(), text.size(), "%.4g (%.4g-%.4g)", median, values.front(),
                values.back());
  return text.data();
}

std::string mediumOf(const std::string& directory) {
  struct statfs system{};
  statfs(directory.c_str(), &system);
  return system.f_type == TMPFS_MAGIC ? "tmpfs" : "a disk or persistent memory";
}

std::string makeDirectoryIn(const std::string& parent) {
  std::string path = std::filesystem::absolute(parent) / "esr-bench.XXXXXX";
  failTogether(MPI_COMM_WORLD, [&] {
    if (rankIn(MPI_COMM_WORLD) == 0 && mkdtemp(path.data()) == nullptr)
      throw std::runtime_error("cannot make a directory in " + parent);
  });
  return broadcast(MPI_COMM_WORLD, 0, path);
}

}  // namespace

void compare(const std::string& title, const std::vector<Contender>& contenders, int repeats) {
  std::vector<std::vector<double>> times(contenders.size(), std::vector<double>(repeats));
  for (int round = 0; round < repeats; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      const std::size_t next = round % 2 == 0 ? i : contenders.size() - 1 - i;
      times[next][round] = contenders[next].seconds();
    }
  }
  if (rankIn(MPI_COMM_WORLD) != 0) return;
  std::printf("\n%s\n%-44s %-30s %s\n", title.c_str(), "", "seconds", "over the first");
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    std::vector<double> ratios(repeats);
    std::transform(times[i].begin(), times[i].end(), times[0].begin(), ratios.begin(),
                   std::divides<>());
    std::printf("%-44s %-30s %s\n", contenders[i].name.c_str(), medianAndRange(times[i]).c_str(),
                medianAndRange(ratios).c_str());
  }
  std::fflush(stdout);
}

}  // namespace ESR::Bench

int main(int argc, char** argv) try {
  using namespace ESR::Bench;
  const std::map<std::string, void (*)(const Options&)> suites{{"writes", runWrites},
                                                               {"walk", runWalk},
                                                               {"blur", runBlur},
                                                               {"product", runProduct},
                                                               {"lookups", runLookups}};
  Options options{"/dev/shm", "."};
  std::vector<std::string> chosen;
  CLI::App app("Times the file cache, on any number of ranks, and the arrays in pools, on one");
  app.option_defaults()->always_capture_default();
  app.add_option("SUITE", chosen)->required()->check(CLI::IsMember(suites));
  app.add_option("--pools", options.pools, "a directory for them")->check(CLI::ExistingDirectory);
  app.add_option("--files", options.files, "a directory for them")->check(CLI::ExistingDirectory);
  app.add_option("--repeats", options.repeats, "interleaved rounds")->check(CLI::Range(1, 1000));
  app.add_option("--scale", options.scale, "a factor on the sizes")->check(CLI::Range(0.001, 10.0));
  CLI11_PARSE(app, argc, argv);

  // As in esr bench, tmpfs with flushes stands in for persistent memory.
  if (mediumOf(options.pools) == "tmpfs") setenv("PMEM_IS_PMEM_FORCE", "1", 0);
  MPI_Init(&argc, &argv);
  const bool leads = ESR::rankIn(MPI_COMM_WORLD) == 0;
  const char* forced = std::getenv("PMEM_IS_PMEM_FORCE");
  if (leads) {
    std::printf("%d ranks. Pools on %s, with PMEM_IS_PMEM_FORCE=%s. Files on %s.\n",
                ESR::sizeOf(MPI_COMM_WORLD), mediumOf(options.pools).c_str(),
                forced != nullptr ? forced : "", mediumOf(options.files).c_str());
  }
  options.pools = makeDirectoryIn(options.pools);
  options.files = makeDirectoryIn(options.files);
  for (const std::string& name : chosen) suites.at(name)(options);
  MPI_Barrier(MPI_COMM_WORLD);
  if (leads) {
    std::filesystem::remove_all(options.pools);
    std::filesystem::remove_all(options.files);
  }
  MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
