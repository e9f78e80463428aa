#include "DeathLog.hpp"

#include <cstring>
#include <iostream>
#include <map>

#include "Endings.hpp"
#include "comm/Collectives.hpp"

namespace ESR {

void DeathLog::update(const Communicators& job) {
  MPI_Comm comm = *job.everyone;
  printed_ = maxOverRanks(comm, static_cast<long long>(printed_));
  signals_.clear();
  for (std::size_t i = printed_; i < job.roster.lost.size(); ++i)
    signals_.push_back(Endings::signalThatEnded(job.identities[job.roster.lost[i]].worldRank));
  checkMpi(MPI_Allreduce(MPI_IN_PLACE, signals_.data(), static_cast<int>(signals_.size()), MPI_INT,
                         MPI_MAX, comm));
}

void DeathLog::print(const Communicators& job, const std::string& consequence) {
  std::map<int, std::vector<int>> bySignal;
  for (const int signal : signals_) bySignal[signal].push_back(job.roster.lost[printed_++]);
  signals_.clear();
  if (bySignal.empty() || consequence.empty() || rankIn(*job.library) != 0) return;
  std::string line;
  for (const auto& [signal, ranks] : bySignal) {
    line += (line.empty() ? "ESR: " : ", ") + listRanks(ranks) + " died";
    if (signal != 0)
      line += " of signal " + std::to_string(signal) + " (" + strsignal(signal) + ")";
  }
  std::cerr << line + ". " + consequence + "\n";
}

}  // namespace ESR
