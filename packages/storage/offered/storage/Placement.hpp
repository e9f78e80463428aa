// Which ranks hold copies of what a rank owns. The only placement in ESR: the store, the redundancy
// map and the mirrors all ask it.
#pragma once

#include <cstdint>
#include <vector>

namespace ESR {

class Placement {
 public:
  // The failure domain of each rank, numbered from 0 without gaps.
  explicit Placement(std::vector<int> domainOfRank);

  int ranks() const { return static_cast<int>(domainOfRank_.size()); }
  int domains() const { return static_cast<int>(domainStart_.size()) - 1; }
  int domainOf(int rank) const { return domainOfRank_[rank]; }

  // `home` and then ranks in other domains, `replicas` in all or one for each domain if that is
  // fewer. They are evenly spaced, so that ranks form groups that hold each other's copies: data
  // is lost only when a whole group is.
  std::vector<int> holders(int home, int replicas) const;

  // Appends ranks in further domains until there are `replicas` holders or no domain is left.
  // Different keys try the domains in different orders, which spreads the work of a repair.
  void extend(std::vector<int>& holders, int replicas, std::uint64_t key) const;

 private:
  int rankAt(int domain, std::uint64_t seat) const;

  std::vector<int> domainOfRank_;
  std::vector<int> seatOfRank_;  // its position within its domain
  std::vector<int> domainStart_;
  std::vector<int> ranksByDomain_;
};

}  // namespace ESR
