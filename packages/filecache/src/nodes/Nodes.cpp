#include "nodes/Nodes.hpp"

#include <filesystem>
#include <list>

#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "comm/SparseExchange.hpp"
#include "comm/Ulfm.hpp"
#include "filecache/Together.hpp"
#include "nodes/Patience.hpp"

namespace ESR::Cache {
namespace {

// One file has the pages of a whole node. They take less than twice their size, and their index
// takes its room at once.
long long mostForPagesIn(const std::string& folder) {
  std::error_code ignored;
  const std::uintmax_t room = std::filesystem::space(folder, ignored).capacity;
  // A tmpfs without a limit has the size 0.
  return static_cast<long long>(
      std::min<std::uintmax_t>(room == 0 ? UINTMAX_MAX : room, fileSizeLimit() / 2));
}

}  // namespace

Nodes::Nodes(SharedComm comm, std::string folder, std::uint64_t pageBytes, const TargetFile& file)
    : comm_(std::move(comm)), rank_(rankIn(*comm_)), folder_(std::move(folder)) {
  std::map<unsigned long long, int> numbers;
  std::vector<int> seatsTaken;
  for (const unsigned long long name : gatherOnAll(*comm_, thisNode())) {
    const auto [entry, isNew] = numbers.try_emplace(name, count());
    if (isNew) {
      firstRanks_.push_back(static_cast<int>(nodeOfRank_.size()));
      seatsTaken.push_back(0);
    }
    nodeOfRank_.push_back(entry->second);
    seatOfRank_.push_back(seatsTaken[entry->second]++);
  }
  shareMemory(pageBytes);
  forThisRank_.emplace(*memory_, seatOfRank_, file);
  forOtherNodes_.emplace(*memory_, seatOfRank_, file);
  together(*comm_, [&] {
    if (count() > 1 && isFirstOnNode()) server_.emplace(*comm_, *forOtherNodes_);
  });
}

void Nodes::shareMemory(std::uint64_t pageBytes) {
  const int node = nodeOfRank_[rank_];
  const int seats = static_cast<int>(std::count(nodeOfRank_.begin(), nodeOfRank_.end(), node));
  const std::string folder = foldersOf({firstRanks_[node]}).front();
  const std::string path = folder + "/pages-" + std::to_string(node) + unfinishedSuffix;
  if (isFirstOnNode()) makePrivateDirectory(folder);
  pageBytes = std::clamp<std::uint64_t>(minOverRanks(*comm_, mostForPagesIn(folder_)) / seats,
                                        pageSize, pageBytes);
  const auto map = [&] {
    try {
      memory_.emplace(path, isFirstOnNode(), seats, pageBytes);
    } catch (const std::runtime_error& error) {
      throw asCacheError(error, "cannot keep pages in " + folder);
    }
  };
  const std::exception_ptr failure = errorOf([&] {
    together(*comm_, [&] {
      if (isFirstOnNode()) map();
    });
    together(*comm_, [&] {
      if (!isFirstOnNode()) map();
    });
  });
  if (isFirstOnNode()) unlink(path.c_str());
  if (failure) std::rethrow_exception(failure);
}

std::vector<std::string> Nodes::foldersOf(const std::vector<int>& ranks) const {
  return askRanks<std::string>(
      *comm_, ranks, [&](std::size_t i) { return ranks[i]; }, [&](int) { return folder_; });
}

std::vector<Errand> Nodes::errandsFor(const Extents& extents, const std::byte* bytes) const {
  std::vector<Errand> errands;
  std::map<int, std::size_t> placeOfNode;
  for (const Extent& extent : extents) {
    cutAt(stripeSize, extent, [&](Extent part) {
      const int node = nodeOfRank_[homeOf(part.offset, nodeOfRank_.size())];
      const auto [entry, isNew] = placeOfNode.try_emplace(node, errands.size());
      if (isNew) errands.push_back({node, {}});
      errands[entry->second].pieces.push_back(pieceOf({bytes, part.size}, part.offset));
      bytes += part.size;
    });
  }
  return errands;
}

void Nodes::ask(std::vector<Errand>& errands) {
  const int ownNode = nodeOfRank_[rank_];
  std::list<RemoteErrand> sent;
  for (Errand& errand : errands) {
    if (errand.node != ownNode) sent.emplace_back(*comm_, firstRanks_[errand.node], errand);
  }
  const std::exception_ptr failure = errorOf([&] {
    for (Errand& errand : errands) {
      if (errand.node == ownNode)
        errand.answer = forThisRank_->execute(errand.order, errand.pieces);
    }
  });
  for (RemoteErrand& errand : sent) errand.wait();
  if (failure) std::rethrow_exception(failure);
  for (RemoteErrand& errand : sent) errand.deliver();
}

std::vector<Errand> Nodes::askEach(const Order& order, int first, int last) {
  std::vector<Errand> errands;
  for (int node = first; node < (last < 0 ? count() : last); ++node)
    errands.push_back({node, order});
  ask(errands);
  return errands;
}

void Nodes::await(const std::function<bool()>& condition) const {
  for (const Patience patience; !condition(); patience.wait()) {
    // The rank that is awaited may need a message of this one's program to move.
    letMpiProgress();
    if (Ulfm::isBroken(*comm_)) throw ProcessFailure();
  }
}

void Nodes::removeLogs() {
  server_.reset();
  forThisRank_->removeLogs();
  forOtherNodes_->removeLogs();
}

}  // namespace ESR::Cache
