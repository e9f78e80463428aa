#include "solver/Adoption.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>

#include "GraphCut.hpp"

namespace ESR {
namespace {

constexpr double allowedImbalance = 1.1;

struct Candidate {
  int rank;
  double load;
  long long sharedRows;
  double meanRow;
};

std::vector<double> groupWeights(const LostPart& part, int rowBlockSize) {
  std::vector<double> weights((part.entriesInRow.size() + rowBlockSize - 1) / rowBlockSize);
  for (std::size_t row = 0; row < part.entriesInRow.size(); ++row) {
    weights[row / rowBlockSize] += part.entriesInRow[row];
  }
  return weights;
}

double weightOf(const LostPart& part) {
  return std::accumulate(part.entriesInRow.begin(), part.entriesInRow.end(), 0.0);
}

// The fewest candidates, closest first, that have room for `weight` below `limit`; else all.
std::vector<Candidate> chooseAdopters(const LostPart& part, const std::vector<double>& loads,
                                      double weight, double limit) {
  std::vector<Candidate> candidates;
  candidates.reserve(loads.size());
  const double middle = static_cast<double>(part.entriesInRow.size()) / 2;
  for (const double load : loads) {
    candidates.push_back({static_cast<int>(candidates.size()), load, 0, middle});
  }
  for (const Neighbour& neighbour : part.neighbours) {
    candidates[neighbour.rank].sharedRows = neighbour.sharedRows;
    candidates[neighbour.rank].meanRow = neighbour.meanRow;
  }
  // A heap, as few of all ranks are needed.
  const auto comesLater = [](const Candidate& a, const Candidate& b) {
    return std::tie(b.sharedRows, a.load, a.rank) > std::tie(a.sharedRows, b.load, b.rank);
  };
  std::priority_queue rest(comesLater, std::move(candidates));
  std::vector<Candidate> adopters;
  for (double room = 0; !rest.empty() && (adopters.empty() || room < weight); rest.pop())
    room += std::max(0.0, limit - adopters.emplace_back(rest.top()).load);
  return adopters;
}

// The load that the least loaded all reach when `weight` is poured over them.
double waterLevel(const std::vector<Candidate>& adopters, double weight) {
  std::vector<double> loads;
  loads.reserve(adopters.size());
  for (const Candidate& adopter : adopters) loads.push_back(adopter.load);
  std::sort(loads.begin(), loads.end());
  double total = weight;
  for (std::size_t count = 1;; ++count) {
    total += loads[count - 1];
    const double level = total / static_cast<double>(count);
    if (count == loads.size() || level <= loads[count]) return level;
  }
}

// The rank for each group.
std::vector<int> cutIntoStretches(const std::vector<double>& groups,
                                  const std::vector<Quota>& quotas) {
  std::vector<int> owners;
  double owed = 0;
  for (const Quota& quota : quotas) {
    owed += quota.weight;
    const bool last = &quota == &quotas.back();
    while (owners.size() < groups.size() && (last || groups[owners.size()] / 2 < owed)) {
      owed -= groups[owners.size()];
      owners.push_back(quota.rank);
    }
  }
  return owners;
}

LostPart withAdoptersBeside(LostPart part, const Adoption& adoption) {
  std::vector<int> rows;
  std::vector<int> ranks;
  for (const auto& link : part.graph.toEarlierParts) {
    rows.push_back(link.first);
    ranks.push_back(std::partition_point(adoption.begin(), adoption.end(), [&](const Grant& grant) {
                      return grant.positions.end() <= link.second;
                    })->adopter);
  }
  addNeighbours(part, rows, ranks);
  return part;
}

void spread(const LostPart& part, int rowBlockSize, double limit, std::vector<double>& loads,
            Adoption& adoption) {
  const std::vector<double> groups = groupWeights(part, rowBlockSize);
  if (groups.empty()) return;
  // Cutting at whole groups can add up to one group to anyone's share.
  const double slack = *std::max_element(groups.begin(), groups.end());
  std::vector<Candidate> adopters = chooseAdopters(part, loads, weightOf(part), limit - slack);
  const double level = waterLevel(adopters, weightOf(part));
  adopters.erase(std::remove_if(adopters.begin(), adopters.end(),
                                [&](const Candidate& adopter) { return adopter.load > level; }),
                 adopters.end());
  // Each gets the stretch that is nearest to the rows it already refers to.
  std::stable_sort(adopters.begin(), adopters.end(),
                   [](const auto& a, const auto& b) { return a.meanRow < b.meanRow; });

  std::vector<Quota> quotas;
  quotas.reserve(adopters.size());
  for (const Candidate& adopter : adopters) quotas.push_back({adopter.rank, level - adopter.load});
  const std::vector<int> owners = part.graph.starts.empty()
                                      ? cutIntoStretches(groups, quotas)
                                      : cutAlongGraph(part, rowBlockSize, groups, quotas);
  for (std::size_t row = 0; row < part.entriesInRow.size(); ++row) {
    const int owner = owners[row / rowBlockSize];
    if (row == 0 || adoption.back().adopter != owner)
      adoption.push_back({{part.firstPosition + row, 0}, owner});
    ++adoption.back().positions.count;
    loads[owner] += part.entriesInRow[row];
  }
}

}  // namespace

Adoption planAdoption(const std::vector<Survivor>& survivors, const std::vector<LostPart>& lost,
                      int rowBlockSize) {
  std::vector<double> loads;
  Adoption adoption;
  auto part = lost.begin();
  for (const Survivor& survivor : survivors) {
    const int rank = static_cast<int>(loads.size());
    loads.push_back(static_cast<double>(survivor.entries));
    if (!survivor.isSpare || part == lost.end()) continue;
    if (!part->entriesInRow.empty()) {
      adoption.push_back({{part->firstPosition, part->entriesInRow.size()}, rank});
    }
    loads.back() = weightOf(*part++);
  }

  double total = std::accumulate(loads.begin(), loads.end(), 0.0);
  std::for_each(part, lost.end(), [&](const LostPart& rest) { total += weightOf(rest); });
  const double limit = allowedImbalance * total / static_cast<double>(loads.size());
  for (; part != lost.end(); ++part)
    spread(withAdoptersBeside(*part, adoption), rowBlockSize, limit, loads, adoption);
  return adoption;
}

void addNeighbours(LostPart& part, const std::vector<int>& rows, const std::vector<int>& ranks) {
  if (rows.empty()) return;
  std::map<int, std::vector<int>> rowsBeside;
  for (Neighbour& neighbour : part.neighbours) rowsBeside[neighbour.rank].swap(neighbour.rows);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (ranks[i] >= 0) rowsBeside[ranks[i]].push_back(rows[i]);
  }
  part.neighbours.clear();
  for (auto& [rank, beside] : rowsBeside) {
    std::sort(beside.begin(), beside.end());
    beside.erase(std::unique(beside.begin(), beside.end()), beside.end());
    const double sum = std::accumulate(beside.begin(), beside.end(), 0.0);
    part.neighbours.push_back({rank, static_cast<long long>(beside.size()),
                               sum / static_cast<double>(beside.size()), beside});
  }
}

bool isOrderedByNeighbours(const LostPart& part) {
  constexpr std::size_t tooManyForChance = 16;
  bool shown = false;
  for (const Neighbour& each : part.neighbours) {
    if (each.rows.empty()) continue;
    const auto [lowest, highest] = std::minmax_element(each.rows.begin(), each.rows.end());
    if (2 * static_cast<std::size_t>(*highest - *lowest) >= part.entriesInRow.size()) return false;
    shown = shown || each.rows.size() >= tooManyForChance;
  }
  return shown;
}

}  // namespace ESR
