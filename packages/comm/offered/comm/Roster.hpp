// Who works, who waits and who has died. Every rank derives the same roster, without messages.
#pragma once

#include <vector>

#include "ESR_Job.hpp"

namespace ESR {

// All ranks in here are launch ranks.
struct Roster {
  std::vector<int> working;
  std::vector<int> waiting;
  std::vector<int> serving;
  std::vector<int> lost;  // from among the working and the serving

  // The workers are the lowest ranks, and the servers the highest.
  static Roster atLaunch(int ranks, int spares, int servers = 0);

  // Gives each dead rank's place to a spare while there are any, then closes the gaps.
  // `alive` is sorted.
  void keepOnly(const std::vector<int>& alive);
};

// Such as "ranks 1, 2".
std::string listRanks(const std::vector<int>& ranks);

// The position of `value` in `values`, or -1.
int indexOf(const std::vector<int>& values, int value);

// For each launch rank up to the highest of `members`, its position among them or -1.
class MemberIndex {
 public:
  explicit MemberIndex(const std::vector<int>& members);
  int operator[](int launchRank) const {
    return launchRank < static_cast<int>(position_.size()) ? position_[launchRank] : -1;
  }
  bool contains(int launchRank) const { return (*this)[launchRank] >= 0; }

 private:
  std::vector<int> position_;
};

// Numbers the failure domains of ranks that run on the given nodes; see Job::domains().
std::vector<int> numberDomains(const std::vector<unsigned long long>& nodeOfRank,
                               FailureDomain kind, int toleratedFailures);

int countDomains(const std::vector<int>& domains);

}  // namespace ESR
