// Writes the results of a solve so that the exit status and the files agree, whoever dies when.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "ESR_Job.hpp"
#include "io/OutputFile.hpp"
#include "linalg/Instance.hpp"

namespace ESR::ESR_INSTANCE {

struct Results {
  int status = 0;
  Teuchos::RCP<const MultiVector> x;  // null if none is to be written
  // Their paths, and what any one rank can write to them alone.
  std::vector<std::pair<std::string, Draft::Writer>> reports;
  std::function<void()> printSummary;
};

class Delivery {
 public:
  explicit Delivery(std::string solutionFile) : solutionFile_(std::move(solutionFile)) {}

  // When the solve has ended on this rank.
  void accept(Results results) { results_ = std::move(results); }
  // Collective. Whether it has on any.
  bool hasBegun(const Job& job) const;

  // Collective, inside Job::run(), and again after each failure. Returns the solve's status, or
  // nothing if a part of x has died before it was written. There is then no new x.
  std::optional<int> finish(Job& job);

 private:
  bool prepare(Job& job, int writer);

  std::string solutionFile_;
  std::optional<Results> results_;
  std::vector<std::unique_ptr<Draft>> drafts_;  // on the rank that writes; x is the last
  std::optional<FileStamp> stamp_;              // of the new x
  bool published_ = false;
  bool summarized_ = false;
};

}  // namespace ESR::ESR_INSTANCE
