// One rank drafts all the files, tells the others how to recognise the new x, and then publishes
// it last. If that rank dies, the file itself shows the survivors whether it came that far.
#include "Delivery.hpp"

#include "comm/Collectives.hpp"
#include "io/Solution.hpp"

namespace ESR::ESR_INSTANCE {

bool Delivery::hasBegun(const Job& job) const {
  return onAnyRank(job.libraryComm(), results_.has_value());
}

std::optional<int> Delivery::finish(Job& job) {
  MPI_Comm comm = job.libraryComm();
  const int first = *firstRankWhere(comm, results_.has_value());
  const int status = broadcast(comm, first, results_ ? results_->status : 0);

  std::optional<int> writer = firstRankWhere(comm, !drafts_.empty());
  if (writer || !onAnyRank(comm, published_ || (stamp_ && stampOf(solutionFile_) == stamp_))) {
    if (!writer && !prepare(job, first)) return std::nullopt;
    const std::optional<FileStamp> own = drafts_.empty() ? std::nullopt : drafts_.back()->stamp();
    stamp_ = gatherOnAll(comm, own.value_or(FileStamp())).at(writer.value_or(first));
    job.confirm();
    failTogether(comm, [&] {
      if (published_ || drafts_.empty()) return;
      for (const auto& draft : drafts_) draft->publish();
      published_ = true;
    });
  }
  published_ = true;

  if (!onAnyRank(comm, summarized_) && job.rank() == first) results_->printSummary();
  summarized_ = summarized_ || job.rank() == first;
  job.confirm();
  summarized_ = true;
  return status;
}

bool Delivery::prepare(Job& job, int writer) {
  MPI_Comm comm = job.libraryComm();
  const bool mine = results_ && !results_->x.is_null() && !solutionFile_.empty();
  SolutionDraft solution;
  failTogether(comm, [&] {
    if (job.epoch() > 0 && job.rank() == writer) removeDrafts(solutionFile_);
  });
  if (onAnyRank(comm, mine)) {
    if (!onAllRanks(comm, mine)) return false;
    const MultiVector& x = *results_->x;
    if (sumOverRanks(comm, static_cast<long long>(x.getLocalLength())) !=
        static_cast<long long>(x.getGlobalLength()))
      return false;
    solution = draftSolution(solutionFile_, x, comm);
  }
  failTogether(comm, [&] {
    if (job.rank() != writer) return;
    std::vector<std::unique_ptr<Draft>> drafts;
    for (const auto& [path, write] : results_->reports)
      drafts.emplace_back(std::make_unique<Draft>(path))->write(write);
    drafts.emplace_back(mine ? std::move(solution.draft) : std::make_unique<Draft>(""))
        ->write(solution.rest);
    drafts_ = std::move(drafts);
  });
  return true;
}

}  // namespace ESR::ESR_INSTANCE
