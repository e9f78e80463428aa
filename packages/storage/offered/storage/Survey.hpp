// What the pools of all nodes hold, and the newest checkpoint that they make whole.
#pragma once

#include <mpi.h>

#include <functional>

#include "ESR_Checkpoints.hpp"
#include "storage/Manifest.hpp"
#include "storage/PoolDirectory.hpp"

namespace ESR {

struct SurveyedPool;

constexpr const char* checkpointSubdirectory = "/checkpoints";

// Gives this rank's share of all the files. It appends the location's directory to each of its own.
struct Details::CheckpointSearch {
  std::function<PoolDirectories(const Location& like)> share;
};

class Survey {
 public:
  // Collective. With `refuseForeign`, throws InvalidInput if a pool is not this run's to take over.
  Survey(MPI_Comm comm, PoolDirectories directories, const std::string& runName,
         bool refuseForeign);

  // Of the newest whole checkpoint; 0 if there is none.
  int ranks() const { return summary_.ranks; }
  // A crash in the very first checkpoint has lost nothing.
  bool hasOnlyParts() const { return summary_.ranks == 0 && summary_.lastVersion > 1; }
  // The highest of any pool, whole or not.
  int lastEpoch() const { return summary_.lastEpoch; }
  std::uint64_t lastVersion() const { return summary_.lastVersion; }

  // Of the newest whole checkpoint; 0 if there is none.
  std::uint64_t wholeVersion() const { return summary_.wholeVersion; }
  // The pools that would make a newer one whole if a missing or damaged file were put back.
  const Retained& incomplete() const { return incomplete_; }

  // Both are collective.
  std::vector<std::string> namesOfThisRank() const;
  std::vector<std::optional<Bytes>> read(const std::string& name, const std::vector<int>& owners);

 private:
  struct Summary {
    int ranks = 0;
    int lastEpoch = 0;
    std::uint64_t lastVersion = 0;
    std::uint64_t wholeVersion = 0;
  };
  // Where a record of that checkpoint can be read.
  struct Place {
    int finder = -1;
    int directory = 0;
    PoolName pool;
    std::uint64_t checksum = 0;
  };

  std::vector<SurveyedPool> gather(bool withLocks);
  // Returns the stamp of the pools that it has chosen.
  std::optional<std::uint64_t> choose(const std::vector<SurveyedPool>& pools);
  void noteIncomplete(const std::vector<SurveyedPool>& pools, std::optional<std::uint64_t> chosen);

  MPI_Comm comm_;
  PoolDirectories depots_;
  Summary summary_;
  Retained incomplete_;
  std::map<std::pair<std::string, int>, Place> places_;  // by name and owner, on rank 0 only
};

}  // namespace ESR
