// The application's own data: its last committed version, and the way back to it.
#pragma once

#include "app/CommitArchive.hpp"
#include "app/Placing.hpp"
#include "solver/Request.hpp"

namespace ESR {

class ApplicationData final : public RecoveryClient {
 public:
  ApplicationData(Job& job, Settings settings)
      : job_(job), settings_(std::move(settings)), store_(job) {
    if (usesPools(settings_.policy)) archive_.emplace(job, settings_.nvram);
  }

  void add(const std::string& name, Variable::Handle handle);
  bool keepsAnything() const { return !variables_.empty(); }

  // These are collective.
  void commit(const MultiVector* x);
  bool restore(const Teuchos::RCP<const Teuchos::Comm<int>>& comm);
  // The application has finished, so that no later job is to go on from its commits.
  void finish();

  // Toward the next snapshot. Does not communicate.
  void countIterations(int count) {
    if (archive_) archive_->countIterations(count);
  }

  void beginSolve(const MultiVector& x, const Settings& solves) override;
  void protectAgain() override;
  void prepareRestore(const Teuchos::RCP<const Map>& map, const Columns& x) override;
  // Gives the variables what has been prepared. Does not communicate.
  void finishRestore();

 private:
  struct Restored {
    Variable::Vectors vectors;
    Variable::Matrix matrix;
  };

  Replication replication() const;
  bool agreeOnVersion();
  bool loadFromArchive();
  void prepare(const Teuchos::RCP<const Teuchos::Comm<int>>& comm,
               const Teuchos::RCP<const Map>& mapOfX);
  Restored load(std::size_t index, const std::vector<Placing>& placings);

  Job& job_;
  Settings settings_;
  Store store_;
  std::optional<CommitArchive> archive_;  // under the NVRAM policies
  bool archiveIsOurs_ = false;            // this job has saved to it, or restored from it
  std::vector<Variable> variables_;
  std::optional<Version> version_;
  std::vector<Restored> prepared_;
};

}  // namespace ESR
