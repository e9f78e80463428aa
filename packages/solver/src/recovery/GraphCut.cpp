#include "GraphCut.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

namespace ESR {
namespace {

constexpr int nobody = -1;

// A piece that grows breadth first.
struct Region {
  Quota left;
  std::deque<int> candidates = {};
};

class GraphCut {
 public:
  GraphCut(const LostPart& part, int rowBlockSize, const std::vector<double>& weights)
      : part_(part),
        size_(rowBlockSize),
        weights_(weights),
        owners_(weights.size(), nobody),
        seenIn_(weights.size()) {}

  std::vector<int> run(const std::vector<Quota>& quotas) {
    std::vector<Region> regions;
    regions.reserve(quotas.size());
    for (const Quota& quota : quotas) regions.push_back(regionBeside(quota));
    // In turns, so that none cuts another off from the rows beside it.
    for (bool grown = true; grown;) {
      grown = false;
      for (Region& region : regions) grown = (region.left.weight > 0 && grow(region)) || grown;
    }
    int firstFree = 0;
    for (Region& region : regions) {
      while (region.left.weight > 0 || &region == &regions.back()) {
        if (grow(region)) continue;
        while (firstFree < groups() && owners_[firstFree] != nobody) ++firstFree;
        if (firstFree == groups()) return owners_;
        region.candidates.push_back(farthestFreeFrom(firstFree));
      }
    }
    return owners_;
  }

 private:
  int groups() const { return static_cast<int>(owners_.size()); }

  // Its candidates are in their order along the border. Each layer then fills from one end, and the
  // last leaves one step rather than many.
  Region regionBeside(const Quota& quota) {
    std::set<int> border;
    for (const Neighbour& neighbour : part_.neighbours) {
      if (neighbour.rank != quota.rank) continue;
      for (const int row : neighbour.rows) border.insert(row / size_);
    }
    const auto onBorder = [&](int group) { return border.count(group) != 0; };
    Region region{quota};
    while (!border.empty()) {
      const std::vector<int> piece = freeFrom(*border.begin(), onBorder);
      const std::vector<int> ordered = freeFrom(piece.back(), onBorder);
      for (const int group : ordered.size() >= piece.size() ? ordered : piece) {
        region.candidates.push_back(group);
        border.erase(group);
      }
    }
    return region;
  }

  template <class Visit>
  void forEachFreeBeside(int group, Visit visit) const {
    const PartGraph& graph = part_.graph;
    const std::size_t first = static_cast<std::size_t>(group) * size_;
    const std::size_t end = std::min(first + size_, part_.entriesInRow.size());
    for (std::size_t link = graph.starts[first]; link < graph.starts[end]; ++link) {
      if (const int other = graph.links[link] / size_; owners_[other] == nobody) visit(other);
    }
  }

  bool grow(Region& region) {
    std::deque<int>& candidates = region.candidates;
    while (!candidates.empty() && owners_[candidates.front()] != nobody) candidates.pop_front();
    if (candidates.empty()) return false;
    const int group = candidates.front();
    owners_[group] = region.left.rank;
    region.left.weight -= weights_[group];
    forEachFreeBeside(group, [&](int other) { candidates.push_back(other); });
    return true;
  }

  // Breadth first.
  template <class Allowed>
  std::vector<int> freeFrom(int start, Allowed allowed) {
    seenIn_[start] = ++searches_;
    std::vector<int> reached{start};
    for (std::size_t i = 0; i < reached.size(); ++i) {
      forEachFreeBeside(reached[i], [&](int other) {
        if (std::exchange(seenIn_[other], searches_) != searches_ && allowed(other))
          reached.push_back(other);
      });
    }
    return reached;
  }

  // A piece that begins at the rim of what is left does not leave a ring.
  int farthestFreeFrom(int start) {
    const std::vector<int> reached = freeFrom(start, [](int /*group*/) { return true; });
    // Links may go one way only. The whole search is then not repeated for each dead end.
    bool leadsOn = false;
    forEachFreeBeside(reached.back(), [&](int other) { leadsOn |= other != reached.back(); });
    return leadsOn ? reached.back() : start;
  }

  const LostPart& part_;
  int size_;
  const std::vector<double>& weights_;
  std::vector<int> owners_;
  std::vector<int> seenIn_;  // the last search that has reached each group
  int searches_ = 0;
};

}  // namespace

std::vector<int> cutAlongGraph(const LostPart& part, int rowBlockSize,
                               const std::vector<double>& groupWeights,
                               const std::vector<Quota>& quotas) {
  return GraphCut(part, rowBlockSize, groupWeights).run(quotas);
}

}  // namespace ESR
