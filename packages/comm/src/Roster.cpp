#include "comm/Roster.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace ESR {

Roster Roster::atLaunch(int ranks, int spares, int servers) {
  Roster roster;
  for (int rank = 0; rank < ranks; ++rank) {
    auto& role = rank < ranks - spares - servers ? roster.working
                 : rank < ranks - servers        ? roster.waiting
                                                 : roster.serving;
    role.push_back(rank);
  }
  return roster;
}

void Roster::keepOnly(const std::vector<int>& alive) {
  const auto dead = [&](int rank) { return !std::binary_search(alive.begin(), alive.end(), rank); };
  waiting.erase(std::remove_if(waiting.begin(), waiting.end(), dead), waiting.end());
  auto nextSpare = waiting.begin();
  for (int& rank : working) {
    if (!dead(rank)) continue;
    lost.push_back(rank);
    if (nextSpare != waiting.end()) rank = *nextSpare++;
  }
  waiting.erase(waiting.begin(), nextSpare);
  std::copy_if(serving.begin(), serving.end(), std::back_inserter(lost), dead);
  serving.erase(std::remove_if(serving.begin(), serving.end(), dead), serving.end());
  working.erase(std::remove_if(working.begin(), working.end(), dead), working.end());
}

std::string listRanks(const std::vector<int>& ranks) {
  if (ranks.empty()) return "no rank";
  constexpr std::size_t mostListed = 16;
  std::string text = ranks.size() == 1 ? "rank" : "ranks";
  for (std::size_t i = 0; i < std::min(ranks.size(), mostListed); ++i) {
    text += (i == 0 ? " " : ", ") + std::to_string(ranks[i]);
  }
  if (ranks.size() > mostListed)
    text += " and " + std::to_string(ranks.size() - mostListed) + " more";
  return text;
}

int indexOf(const std::vector<int>& values, int value) {
  const auto found = std::find(values.begin(), values.end(), value);
  return found == values.end() ? -1 : static_cast<int>(found - values.begin());
}

MemberIndex::MemberIndex(const std::vector<int>& members) {
  if (members.empty()) return;
  position_.assign(*std::max_element(members.begin(), members.end()) + 1, -1);
  for (std::size_t i = 0; i < members.size(); ++i) position_[members[i]] = static_cast<int>(i);
}

std::vector<int> numberDomains(const std::vector<unsigned long long>& nodeOfRank,
                               FailureDomain kind, int toleratedFailures) {
  std::unordered_map<unsigned long long, int> numbers;
  std::vector<int> domains;
  domains.reserve(nodeOfRank.size());
  for (const auto node : nodeOfRank) {
    domains.push_back(numbers.emplace(node, static_cast<int>(numbers.size())).first->second);
  }
  const int nodes = static_cast<int>(numbers.size());
  const bool byNode = nodes > 1 && (kind == FailureDomain::Node ||
                                    (kind == FailureDomain::Auto && nodes > toleratedFailures));
  if (!byNode) std::iota(domains.begin(), domains.end(), 0);
  return domains;
}

int countDomains(const std::vector<int>& domains) {
  return domains.empty() ? 0 : *std::max_element(domains.begin(), domains.end()) + 1;
}

}  // namespace ESR
