// The application's own data: its last committed version, and the way back to it.
#pragma once

#include "app/CommitArchive.hpp"
#include "app/Placing.hpp"
#include "solver/Request.hpp"
#include "solver/RescuedSolution.hpp"

namespace ESR::ESR_INSTANCE {

class ApplicationData final : public RecoveryClient {
 public:
  ApplicationData(Job& job, Settings settings)
      : job_(job), settings_(std::move(settings)), store_(job), graph_(job) {
    if (usesPools(settings_.policy)) archive_.emplace(job, settings_);
  }

  void add(const std::string& name, Variable variable);
  void tie(const std::string& references, const std::string& target);
  void chooseOwners(const std::string& name, OwnerChoice choice);
  bool keepsAnything() const { return !variables_.empty(); }

  // These are collective.
  void commit(const MultiVector* x, bool provisional = false);
  // False if the application must start afresh instead: it has restored the commit of a solve in
  // its start-up, and has then skipped that solve.
  bool commitForApplication();
  bool restore(const Teuchos::RCP<const Teuchos::Comm<int>>& comm);
  // The application has finished, so that no later job is to go on from its commits.
  void finish();

  // Toward the next snapshot. Does not communicate.
  void countIterations(int count) {
    if (archive_) archive_->countIterations(count);
  }

  void beginSolve(const MultiVector& x, const Settings& solves) override;
  void noteGraph(const CrsMatrix& matrix, const Layout& layout) override;
  void protectAgain() override;
  void prepareRestore(const Teuchos::RCP<const Map>& map, const Columns& x) override;
  // Gives the variables what has been prepared. Does not communicate.
  void finishRestore();

  const Settings& settings() const { return settings_; }

  RescuedSolution rescued;

 private:
  int indexOfVariable(const std::string& name) const;
  Replication replication() const;
  Teuchos::RCP<const Map> largestSolve() const;
  bool agreeOnVersion();
  void repairCopies();
  bool loadFromArchive();
  void prepare(const Teuchos::RCP<const Teuchos::Comm<int>>& comm,
               const Teuchos::RCP<const Map>& mapOfX);

  Job& job_;
  Settings settings_;
  Store store_;
  SolveGraph graph_;
  std::optional<CommitArchive> archive_;  // under the NVRAM policies
  bool archiveIsOurs_ = false;            // this job has saved to it, or restored from it
  bool applicationCommits_ = false;
  bool solveIsOwed_ = false;  // a provisional version has been restored, and no solve has begun
  Teuchos::RCP<const Map> largestSolve_;  // its map, of those that have made no commit
  std::vector<Variable> variables_;
  std::optional<Version> version_;
  std::vector<Restored> prepared_;
};

}  // namespace ESR::ESR_INSTANCE
