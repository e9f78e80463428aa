// k-means clustering that outlives its ranks, with ESR's store and no Trilinos.
//
//     esr-run -n 4 -- kmeans [RANK ROUND]...
//
// Each RANK named sends itself SIGKILL in its ROUND. The result is the same either way.
#include <ESR_Store.hpp>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <random>

namespace {

constexpr ESR::BlockId totalPoints = 60000;
constexpr int clusters = 4;
constexpr int rounds = 20;

using Point = std::array<double, 2>;

struct Model {
  int round = 0;
  std::array<Point, clusters> centres{{{0, 0}, {1, 0}, {0, 1}, {1, 1}}};
};

ESR::BlockRange shareOf(const ESR::Job& job) {
  const ESR::BlockId first = totalPoints * job.rank() / job.size();
  return {first, totalPoints * (job.rank() + 1) / job.size() - first};
}

// Stands for input that is expensive to get, and so is got once.
ESR::Blocks readPoints(ESR::BlockRange range) {
  ESR::Blocks blocks(range, sizeof(Point));
  for (ESR::BlockId id = range.first; id < range.end(); ++id) {
    std::mt19937 random(id);
    std::normal_distribution<double> noise;
    const Point point{noise(random) + (id % 2 == 0 ? -2 : 3),
                      noise(random) + (id % 4 < 2 ? -1 : 4)};
    std::memcpy(blocks.data(id), point.data(), sizeof(Point));
  }
  return blocks;
}

std::vector<Point> loadPoints(ESR::Store& store, ESR::BlockRange range) {
  std::vector<Point> points(range.count);
  for (const ESR::Blocks& some : store.load("points", {range})) {
    const ESR::BlockRange part = some.range();
    std::memcpy(&points[part.first - range.first], some.block(part.first).data,
                part.count * sizeof(Point));
  }
  return points;
}

// One round of Lloyd's algorithm. If a rank dies, the model stays as it was.
void improve(Model& model, const std::vector<Point>& points, MPI_Comm comm) {
  std::array<std::array<double, 3>, clusters> sums{};
  for (const Point& point : points) {
    const auto distance = [&](int c) {
      return std::hypot(point[0] - model.centres[c][0], point[1] - model.centres[c][1]);
    };
    int nearest = 0;
    for (int c = 1; c < clusters; ++c) nearest = distance(c) < distance(nearest) ? c : nearest;
    sums[nearest] = {sums[nearest][0] + point[0], sums[nearest][1] + point[1],
                     sums[nearest][2] + 1};
  }
  if (MPI_Allreduce(MPI_IN_PLACE, sums.data(), 3 * clusters, MPI_DOUBLE, MPI_SUM, comm) !=
      MPI_SUCCESS) {
    throw ESR::ProcessFailure();
  }
  for (int c = 0; c < clusters; ++c)
    model.centres[c] = {sums[c][0] / sums[c][2], sums[c][1] / sums[c][2]};
  ++model.round;
}

void cluster(const std::vector<std::string>& kills) {
  ESR::Job job(MPI_COMM_WORLD);
  ESR::Store store(job);
  Model model;
  job.run([&] {  // entered again after each failure
    if (!store.blockCount("points")) {
      store.submit("points", {readPoints(shareOf(job))}, {3, ESR::FailureDomain::Auto, 1024});
    }
    store.repair();
    const std::vector<Point> points = loadPoints(store, shareOf(job));
    // Survivors may be a round apart, and either one's model is good.
    if (MPI_Bcast(&model, sizeof(Model), MPI_BYTE, 0, job.comm()) != MPI_SUCCESS) {
      throw ESR::ProcessFailure();
    }
    while (model.round < rounds) {
      for (std::size_t i = 0; i + 1 < kills.size(); i += 2) {
        if (std::stoi(kills[i]) == job.launchRank() && std::stoi(kills[i + 1]) == model.round) {
          std::raise(SIGKILL);
        }
      }
      improve(model, points, job.comm());
    }
  });
  if (job.rank() != 0) return;
  std::printf("finished on %d ranks\n", job.size());
  for (const Point& centre : model.centres) std::printf("centre %.8f %.8f\n", centre[0], centre[1]);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int status = 0;
  try {
    cluster({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = 3;
  }
  MPI_Finalize();
  return status;
}
