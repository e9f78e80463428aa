#include "logs/WriteLog.hpp"

#include "comm/Roster.hpp"
#include "comm/Wire.hpp"
#include "filecache/Together.hpp"
#include "storage/Placement.hpp"

namespace ESR::Cache {
namespace {

// The nodes, or the ranks of a single node.
Placement placementOn(const Nodes& nodes) {
  const std::vector<int>& nodeOfRank = nodes.ofEachRank();
  return Placement(numberDomains({nodeOfRank.begin(), nodeOfRank.end()}, FailureDomain::Node, 0));
}

}  // namespace

int possibleMirrors(const Nodes& nodes, int wanted) {
  return std::min(wanted, placementOn(nodes).domains() - 1);
}

WriteLog::WriteLog(Nodes& nodes, const Description& description, std::uint64_t limit)
    : nodes_(nodes),
      stamp_(description.stamp),
      limit_(limit),
      holders_(placementOn(nodes).holders(nodes.rank(), 1 + description.mirrors)) {
  const std::vector<std::string> folders = nodes.foldersOf(holders_);
  together(nodes.comm(), [&] {
    for (std::size_t copy = 0; copy < holders_.size(); ++copy) {
      const Bytes body = pack(NewLog{folders[copy], description});
      const Order order{Task::CreateLog, {nodes.rank(), holders_[copy]}};
      std::vector<Errand> errands{
          {nodes.ofEachRank()[holders_[copy]], order, {pieceOf(spanOf(body))}}};
      nodes.ask(errands);
    }
  });
}

void WriteLog::tellCopies(Order order, const Pieces& pieces) {
  std::vector<Errand> errands;
  errands.reserve(holders_.size());
  for (const int holder : holders_) {
    order.log = {nodes_.rank(), holder};
    errands.push_back({nodes_.ofEachRank()[holder], order, pieces});
  }
  nodes_.ask(errands);
}

// The mark is already in the log of the rank that made it, but that log may be lost.
void WriteLog::follow(const Mark& mark) {
  if (mark.epoch != epoch_) setMark(mark);
}

void WriteLog::resize(std::uint64_t bytes) {
  const std::uint64_t capacity = startOfSegment(segmentsFor(bytes));
  capacity_ = std::min(capacity_, capacity);
  tellCopies({Task::ResizeLog, {}, capacity});
  capacity_ = capacity;
}

void WriteLog::shrink() {
  resize(end_);
}

bool WriteLog::makeRoom(const Extents& extents, bool beyondLimit) {
  const WriteHeader header{0, 0, 0, extents.size(), bytesIn(extents)};
  const std::uint64_t needed = end_ + header.sizeInLog();
  if (needed > limit_ && !beyondLimit) return false;
  try {
    if (needed > capacity_) resize(needed);
    return true;
  } catch (const CacheError&) {
    shrink();
    return false;
  }
}

void WriteLog::append(std::uint64_t time, const Extents& extents, const std::byte* bytes) {
  WriteHeader header{epoch_, writes_, time, extents.size(), bytesIn(extents)};
  PoolFormat::Checksum checksum = header.beginChecksum(stamp_, extents);
  checksum.add({bytes, header.bytes});
  header.checksum = checksum.value();
  Bytes front(header.sizeBeforeBytes());
  std::memcpy(storeUnaligned(front.data(), header), extents.data(),
              extents.size() * sizeof(Extent));
  tellCopies({Task::Append, {}, packCount(epoch_, writes_ + 1)},
             {pieceOf(spanOf(front), end_), pieceOf({bytes, header.bytes})});
  ++writes_;
  end_ += header.sizeInLog();
}

void WriteLog::setMark(const Mark& mark) {
  tellCopies({Task::MarkLog, {}, 0, mark});
  if (mark.epoch != epoch_) writes_ = end_ = 0;
  epoch_ = mark.epoch;
}

}  // namespace ESR::Cache
