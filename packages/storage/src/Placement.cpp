#include "storage/Placement.hpp"

#include <algorithm>
#include <numeric>

#include "comm/Hash.hpp"
#include "comm/Roster.hpp"

namespace ESR {

Placement::Placement(std::vector<int> domainOfRank)
    : domainOfRank_(std::move(domainOfRank)),
      domainStart_(countDomains(domainOfRank_) + 1),
      ranksByDomain_(domainOfRank_.size()) {
  for (const int domain : domainOfRank_) seatOfRank_.push_back(domainStart_[domain + 1]++);
  std::partial_sum(domainStart_.begin(), domainStart_.end(), domainStart_.begin());
  for (int rank = 0; rank < ranks(); ++rank) {
    ranksByDomain_[domainStart_[domainOf(rank)] + seatOfRank_[rank]] = rank;
  }
}

int Placement::rankAt(int domain, std::uint64_t seat) const {
  const auto seats = static_cast<std::uint64_t>(domainStart_[domain + 1] - domainStart_[domain]);
  return ranksByDomain_[domainStart_[domain] + seat % seats];
}

std::vector<int> Placement::holders(int home, int replicas) const {
  const long long count = std::min(replicas, domains());
  std::vector<int> chosen;
  for (long long k = 0; k < count; ++k) {
    const auto domain = static_cast<int>((domainOf(home) + k * domains() / count) % domains());
    chosen.push_back(rankAt(domain, seatOfRank_[home]));
  }
  return chosen;
}

// Double hashing: a stride coprime to the number of domains visits each of them once.
void Placement::extend(std::vector<int>& holders, int replicas, std::uint64_t key) const {
  const auto count = static_cast<std::uint64_t>(domains());
  const std::uint64_t hash = scramble(key);
  std::uint64_t stride = scramble(hash) % count + 1;
  while (std::gcd(stride, count) != 1) ++stride;

  std::vector<int> used;
  for (const int holder : holders) {
    if (indexOf(used, domainOf(holder)) < 0) used.push_back(domainOf(holder));
  }
  for (std::uint64_t k = 0; k < count && static_cast<int>(used.size()) < replicas; ++k) {
    const auto domain = static_cast<int>((hash % count + k * stride) % count);
    if (indexOf(used, domain) >= 0) continue;
    used.push_back(domain);
    holders.push_back(rankAt(domain, hash >> 32U));
  }
}

}  // namespace ESR
