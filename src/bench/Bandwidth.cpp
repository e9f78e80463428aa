#include <mpi.h>

#include "Command.hpp"
#include "comm/Collectives.hpp"
#include "comm/Stopwatch.hpp"
#include "io/OutputFile.hpp"

namespace ESR {

// y += α x, in place as CG's updates are, on arrays that no cache holds. The best of several
// rounds.
int runBandwidth(const std::string& reportFile) {
  MPI_Init(nullptr, nullptr);
  constexpr std::size_t length = std::size_t{1} << 24U;
  Buffer<double> x(length, 1.0);
  Buffer<double> y(length, 0.0);
  double best = 0;
  for (int round = 0; round < 10; ++round) {
    MPI_Barrier(MPI_COMM_WORLD);
    const Stopwatch stopwatch;
    for (std::size_t i = 0; i < length; ++i) y[i] += 0.5 * x[i];
    MPI_Barrier(MPI_COMM_WORLD);
    best = std::max(best,
                    3.0 * sizeof(double) * length * sizeOf(MPI_COMM_WORLD) / stopwatch.seconds());
  }
  if (rankIn(MPI_COMM_WORLD) == 0) {
    replaceFile(reportFile, [&](std::ostream& file) {
      file << "{\"bytes_per_second\": " << best << ", \"check\": " << y[length / 2] << "}\n";
    });
  }
  MPI_Finalize();
  return 0;
}

}  // namespace ESR
