// The programs of Malinowski and Czarnul's paper, on plain MPI-IO and on the cache.
#include <cmath>
#include <filesystem>
#include <fstream>
#include <random>

#include "Suites.hpp"
#include "comm/Collectives.hpp"
#include "comm/Stopwatch.hpp"
#include "storage/File.hpp"
#include "storage/PoolFormat.hpp"

namespace ESR::Bench {
namespace {

namespace fs = std::filesystem;

struct Mode {
  std::string name;
  bool cached = false;
  int mirrors = 0;
  int versions = 0;
  bool syncsEachWrite = false;
};

using Program = std::function<void(MPI_File, const Mode&)>;

// The same bytes before each run, synced and in the page cache.
void prepare(const std::string& folder, const std::string& path, std::size_t bytes) {
  for (const fs::path& old : fs::directory_iterator(folder)) fs::remove(old);
  const File file(path, O_WRONLY | O_CREAT);
  std::vector<unsigned> block(1U << 18U);
  std::generate(block.begin(), block.end(), std::mt19937());
  const std::size_t step = block.size() * sizeof(unsigned);
  for (std::size_t done = 0; done < bytes; done += step)
    writeAt(file, done, {reinterpret_cast<std::byte*>(block.data()), std::min(step, bytes - done)});
  syncfs(*file);
}

long long digestOf(const std::string& path) {
  PoolFormat::Checksum checksum;
  std::ifstream file(path);
  for (std::vector<char> block(1U << 20U); file;) {
    file.read(block.data(), static_cast<std::streamsize>(block.size()));
    checksum.add(
        {reinterpret_cast<std::byte*>(block.data()), static_cast<std::size_t>(file.gcount())});
  }
  return static_cast<long long>(checksum.value());
}

// Opening and closing are timed too. All runs must leave the same file.
void compareModes(const std::string& title, const Options& options, std::size_t bytes,
                  const std::vector<Mode>& modes, const Program& program) {
  const std::string path = options.files + "/file";
  const bool leads = rankIn(MPI_COMM_WORLD) == 0;
  std::optional<long long> firstDigest;
  const auto run = [&](const Mode& mode) {
    if (leads) prepare(options.files, path, bytes);
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    if (mode.cached) MPI_Info_set(info, "esr_cache_directory", options.pools.c_str());
    MPI_Info_set(info, "esr_cache_mirrors", std::to_string(mode.mirrors).c_str());
    MPI_Info_set(info, "esr_cache_versions", std::to_string(mode.versions).c_str());
    MPI_Barrier(MPI_COMM_WORLD);
    const Stopwatch stopwatch;
    MPI_File file = MPI_FILE_NULL;
    MPI_File_open(MPI_COMM_WORLD, path.c_str(), MPI_MODE_RDWR, info, &file);
    program(file, mode);
    MPI_File_close(&file);
    MPI_Barrier(MPI_COMM_WORLD);
    const double seconds = stopwatch.seconds();
    MPI_Info_free(&info);
    const long long digest = broadcast(MPI_COMM_WORLD, 0, leads ? digestOf(path) : 0);
    if (digest != firstDigest.value_or(digest))
      throw std::runtime_error(mode.name + " left another file");
    firstDigest = digest;
    return seconds;
  };
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  std::vector<Contender> contenders;
  contenders.reserve(modes.size());
  for (const Mode& mode : modes) contenders.push_back({mode.name, [&] { return run(mode); }});
  compare(title, contenders, options.repeats);
}

// Each rank draws among chunks of its own, which lie all over the file.
void compareRandomAccesses(const std::string& name, const Options& options, double fullSize,
                           int syncPeriod, std::vector<Mode> modes) {
  constexpr int chunk = 512;
  const int ranks = sizeOf(MPI_COMM_WORLD);
  const auto chunksOfEach = static_cast<MPI_Offset>(fullSize * options.scale / chunk / ranks) + 1;
  const int steps = static_cast<int>(6000 * std::min(1.0, options.scale));
  modes.insert(modes.begin(), {{"the cache", true},
                               {"plain MPI-IO, with a sync after each write", false, 0, 0, true},
                               {"plain MPI-IO, which a crash may undo"},
                               {"with a mirror", true, 1}});
  const std::size_t bytes = chunksOfEach * chunk * ranks;
  const std::string title = name + ": " + std::to_string(steps) +
                            " steps a rank of 512 bytes, in " + std::to_string(bytes >> 20U) +
                            " MiB";
  compareModes(title, options, bytes, modes, [&](MPI_File file, const Mode& mode) {
    const int rank = rankIn(MPI_COMM_WORLD);
    std::mt19937_64 random(rank);
    std::array<unsigned char, chunk> data{};
    for (int step = 1; step <= steps; ++step) {
      const MPI_Offset offset =
          (static_cast<MPI_Offset>(random() % chunksOfEach) * ranks + rank) * chunk;
      if (syncPeriod > 0)
        MPI_File_read_at(file, offset, data.data(), chunk, MPI_BYTE, MPI_STATUS_IGNORE);
      for (unsigned char& byte : data) byte = byte * 3 + step;
      MPI_File_write_at(file, offset, data.data(), chunk, MPI_BYTE, MPI_STATUS_IGNORE);
      if (mode.syncsEachWrite || (syncPeriod > 0 && step % syncPeriod == 0)) MPI_File_sync(file);
    }
  });
}

constexpr int colours = 3;
constexpr int radius = 2;
using Row = std::vector<unsigned char>;

// A binomial filter. The window's first and last columns stay.
void blurRow(const std::vector<Row>& window, Row& out) {
  constexpr std::array<int, 2 * radius + 1> weights{1, 4, 6, 4, 1};
  constexpr std::size_t margin = radius * colours;
  out = window[radius];
  for (std::size_t i = margin; i + margin < out.size(); ++i) {
    int sum = 0;
    for (int y = 0; y <= 2 * radius; ++y) {
      for (int x = 0; x <= 2 * radius; ++x)
        sum += weights[y] * weights[x] * window[y][i + x * colours - margin];
    }
    out[i] = static_cast<unsigned char>((sum + 128) / 256);
  }
}

// In place, a row at a time. Each rank has a band of the rows.
void blurOnce(MPI_File file, int side) {
  const int bytes = side * colours;
  const auto edge = [&](long long rank) {
    return static_cast<int>(side * rank / sizeOf(MPI_COMM_WORLD));
  };
  const int first = edge(rankIn(MPI_COMM_WORLD));
  const int end = edge(rankIn(MPI_COMM_WORLD) + 1);
  const auto readRow = [&](int y) {
    Row row(bytes);
    MPI_File_read_at(file, MPI_Offset{std::clamp(y, 0, side - 1)} * bytes, row.data(), bytes,
                     MPI_BYTE, MPI_STATUS_IGNORE);
    return row;
  };
  std::vector<Row> window;
  std::vector<Row> beyond;
  for (int y = first - radius; y < first + radius; ++y) window.push_back(readRow(y));
  for (int y = end; y < end + radius; ++y) beyond.push_back(readRow(y));
  MPI_Barrier(MPI_COMM_WORLD);
  Row out;
  for (int y = first; y < end; ++y) {
    window.push_back(y + radius < end ? readRow(y + radius) : beyond[y + radius - end]);
    blurRow(window, out);
    MPI_File_write_at(file, MPI_Offset{y} * bytes, out.data(), bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    window.erase(window.begin());
  }
  MPI_File_sync(file);
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace

void runWrites(const Options& options) {
  compareRandomAccesses("Random writes", options, 64.0 * (1U << 20U), 0, {});
}

void runWalk(const Options& options) {
  compareRandomAccesses("Random walk, with a sync every 2000 steps", options, 1U << 30U, 2000,
                        {{"with a mirror and versions", true, 1, 2}});
}

void runBlur(const Options& options) {
  const int side = static_cast<int>(7000 * std::sqrt(options.scale));
  compareModes(
      "Blur: 10 passes over " + std::to_string(side) + " squared pixels, with a sync after each",
      options, std::size_t{colours} * side * side,
      {{"the cache", true},
       {"with a mirror", true, 1},
       {"with versions", true, 0, 2},
       {"with both", true, 1, 2},
       {"plain MPI-IO, which a crash may undo"}},
      [&](MPI_File file, const Mode& /*mode*/) {
        for (int pass = 0; pass < 10; ++pass) blurOnce(file, side);
      });
}

}  // namespace ESR::Bench
