// What `esr bench` compares: tables of `esr` commands.
#pragma once

#include <string>
#include <vector>

namespace ESR {

struct BenchOptions {
  std::vector<std::string> suites;
  std::string only;  // a part of the names of the problems to run
  std::string matrixFile;
  int ranks = 2;
  int repeats = 5;
  double scale = 1;  // of each side of a grid
  std::string fastDirectory = "/dev/shm";
  std::string slowDirectory = ".";
  std::string out = "bench";
};

struct Contender {
  std::string name;
  std::string options;  // {half} is half of the iterations of the group's first
  int extraRanks = 0;
  bool flushCacheLines = false;  // as on persistent memory
  bool threaded = false;         // one rank, with a thread in place of each
};

// The first contender is the one that the others are divided by.
struct Group {
  std::string name;
  std::string problem;
  std::vector<Contender> contenders;
  int ranks = 0;  // 0 for those of the options
};

struct Suite {
  std::string title;
  std::string field;  // of the report
  bool asRatio;
  std::vector<Group> groups;
};

std::vector<std::string> suiteNames();
// {fast} and {slow} stand for directories.
Suite suiteNamed(const std::string& name, const BenchOptions& options);

}  // namespace ESR
