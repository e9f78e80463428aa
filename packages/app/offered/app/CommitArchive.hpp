// The commits of a Context as checkpoints, which outlive the job.
#pragma once

#include <map>
#include "ESR_Checkpoints.hpp"
#include "app/Commit.hpp"
#include "solver/Settings.hpp"
#include "storage/Directories.hpp"

namespace ESR::ESR_INSTANCE {

// All methods are collective.
class CommitArchive {
 public:
  CommitArchive(const Job& job, const Settings& settings) : job_(job), settings_(settings.nvram) {
    settings_.mirrors = settings.mirrors();
  }

  void save(const Commit& commit);
  // Toward the Snapshot Period. Does not communicate.
  void countIterations(int count) { iterationsSinceSnapshot_ += count; }
  // Stages the newest whole commit in the store, and returns its description for the current ranks.
  // Throws InvalidInput if that has other variables.
  std::optional<Version> load(const std::vector<Variable>& variables, Store& store,
                              const Replication& replication, bool isOurs);
  // `isOurs` if this job has saved or loaded one. If not, throws InvalidInput for mere parts.
  bool hasCommit(bool isOurs);
  void discard();

 private:
  struct Attached {
    std::uint64_t digest;
    BlockId first;
    Blocks blocks;
  };

  // On the current communicator.
  Checkpoints& checkpoints();

  const Job& job_;
  PoolSettings settings_;
  Directories directories_;
  int epoch_ = -1;
  long long iterationsSinceSnapshot_ = 0;
  std::map<std::string, Attached> attached_;
  Bytes version_;
  std::unique_ptr<Checkpoints> checkpoints_;
};

}  // namespace ESR::ESR_INSTANCE
