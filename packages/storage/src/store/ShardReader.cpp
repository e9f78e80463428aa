#include "ShardReader.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "comm/Collectives.hpp"
#include "comm/Hash.hpp"
#include "comm/Roster.hpp"
#include "storage/BlocksView.hpp"

namespace ESR {
namespace {

// A piece of a load, and where in the asker's result it belongs. Consecutive pieces of one shard
// share a place, and travel as one message.
struct Wanted {
  int shard;
  BlockRange range;
  std::uint64_t place;
};

// A piece travels with its place, and with enough of its hash to show damage on the way.
constexpr unsigned hashBits = 32;
std::uint64_t labelOf(std::uint64_t place, ByteSpan piece) {
  return place << hashBits | hashOf(piece) >> hashBits;
}

}  // namespace

bool ShardReader::canLoad(const std::vector<BlockRange>& ranges) {
  const std::vector<int> shards = shardsAskedFor(ranges);
  verify(shards);
  parity_.decodeLost(entry_, shards);
  return std::none_of(shards.begin(), shards.end(),
                      [&](int shard) { return entry_.holders[shard].empty(); });
}

std::vector<Blocks> ShardReader::load(const std::vector<BlockRange>& ranges) {
  const std::vector<int> shards = shardsAskedFor(ranges);
  std::vector<Message> answers;
  std::vector<ShardCopy> corrupted;
  // Each round but the last leaves fewer holders. Parity gets two tries: for the copies that are
  // known to be lost, and for those that reading finds so.
  int decodings = 2;
  do {
    if (decodings-- > 0) parity_.decodeLost(entry_, shards);
    requireCopies(shards);
    std::vector<ShardCopy> sourceOfPlace;
    corrupted.clear();
    answers = serve(ask(ranges, sourceOfPlace), corrupted);
    for (Message& answer : answers) {
      const std::uint64_t place = answer.label >> hashBits;
      if (std::exchange(answer.label, place) != labelOf(place, spanOf(answer.body)))
        corrupted.push_back(sourceOfPlace.at(place));
    }
  } while (strikeCorrupted(comm(), corrupted, entry_));
  std::stable_sort(answers.begin(), answers.end(),
                   [](const Message& a, const Message& b) { return a.label < b.label; });
  std::vector<Blocks> blocks;
  blocks.reserve(answers.size());
  for (Message& answer : answers) {
    const std::vector<BlocksView> pieces = BlocksView::split(spanOf(answer.body));
    if (pieces.size() == 1) {
      blocks.push_back(BlocksView::adopt(std::move(answer.body)));
      continue;
    }
    for (const BlocksView& piece : pieces) blocks.push_back(piece.copy(piece.range()));
  }
  return blocks;
}

std::vector<int> ShardReader::shardsAskedFor(const std::vector<BlockRange>& ranges) const {
  const BlockId blocks = entry_.partition.blocks;
  const bool valid = std::all_of(ranges.begin(), ranges.end(), [&](const BlockRange& range) {
    return range.count <= blocks && range.first <= blocks - range.count;
  });
  if (!onAllRanks(comm(), valid)) {
    throw InvalidInput("ESR: a rank asks for blocks beyond the " + std::to_string(blocks) +
                       " of \"" + entry_.name + "\"");
  }
  std::vector<double> askers(entry_.partition.shards());
  for (const BlockRange& range : ranges) {
    for (const auto& piece : entry_.partition.cut(range)) askers[piece.shard] = 1;
  }
  sumOverRanks(comm(), askers);
  std::vector<int> shards;
  for (int shard = 0; shard < entry_.partition.shards(); ++shard) {
    if (askers[shard] > 0) shards.push_back(shard);
  }
  return shards;
}

void ShardReader::requireCopies(const std::vector<int>& shards) const {
  bool lost = false;
  bool corrupted = false;
  for (const int shard : shards) {
    if (!entry_.holders[shard].empty()) continue;
    lost = true;
    corrupted = corrupted || entry_.corrupted[shard] > 0;
  }
  if (!lost) return;
  throw UnrecoverableFailure("ESR: every copy of some blocks of \"" + entry_.name + "\" is " +
                             (corrupted ? "corrupted or lost" : "lost") + ". More than " +
                             std::to_string(entry_.replication.replicas) +
                             " replicas would have been needed");
}

void ShardReader::verify(const std::vector<int>& shards) {
  std::vector<ShardCopy> corrupted;
  for (const int shard : shards) {
    if (indexOf(entry_.holders[shard], job_.launchRank()) >= 0 &&
        !isSound(entry_, shard, medium_.read(entry_.keyOf(shard))))
      corrupted.push_back({shard, job_.launchRank()});
  }
  strikeCorrupted(comm(), corrupted, entry_);
}

std::vector<Message> ShardReader::ask(const std::vector<BlockRange>& ranges,
                                      std::vector<ShardCopy>& sourceOfPlace) const {
  const MemberIndex rankOf(job_.members());
  std::map<int, std::vector<Wanted>> wantedFrom;
  for (const BlockRange& range : ranges) {
    for (const auto& piece : entry_.partition.cut(range)) {
      const std::vector<int>& holders = entry_.holders[piece.shard];
      const int server = indexOf(holders, job_.launchRank()) >= 0
                             ? job_.launchRank()
                             : holders[scramble(job_.rank() + piece.shard) % holders.size()];
      if (sourceOfPlace.empty() || sourceOfPlace.back().shard != piece.shard)
        sourceOfPlace.push_back({piece.shard, server});
      wantedFrom[rankOf[server]].push_back({piece.shard, piece.range, sourceOfPlace.size() - 1});
    }
  }
  SparseExchange exchange;
  for (const auto& [server, wanted] : wantedFrom) exchange.post(server, 0, pack(wanted));
  return exchange.deliver(comm());
}

std::vector<Message> ShardReader::serve(const std::vector<Message>& requests,
                                        std::vector<ShardCopy>& corrupted) const {
  std::map<int, std::vector<BlocksView>> shards;
  SparseExchange exchange;
  for (const Message& request : requests) {
    std::map<std::uint64_t, std::vector<Bytes>> piecesOfPlace;
    for (const Wanted& wanted : unpack<std::vector<Wanted>>(spanOf(request.body))) {
      const bool unread = shards.count(wanted.shard) == 0;
      std::vector<BlocksView>& held = shards[wanted.shard];
      if (unread) {
        const ByteSpan copy = medium_.read(entry_.keyOf(wanted.shard));
        if (isSound(entry_, wanted.shard, copy)) {
          held = BlocksView::split(copy);
        } else {
          corrupted.push_back({wanted.shard, job_.launchRank()});
        }
      }
      const BlockId shift = entry_.stored[wanted.shard].shift;
      const BlockRange range{wanted.range.first + shift, wanted.range.count};
      auto piece = std::partition_point(held.begin(), held.end(), [&](const BlocksView& some) {
        return some.range().end() <= range.first;
      });
      for (; piece != held.end() && piece->range().first < range.end(); ++piece) {
        const BlockRange part = overlap(piece->range(), range);
        piecesOfPlace[wanted.place].push_back(
            BlocksView::release(piece->copy(part, part.first - shift)));
      }
    }
    for (auto& [place, pieces] : piecesOfPlace) {
      Bytes answer = endToEnd(std::move(pieces));
      const std::uint64_t label = labelOf(place, spanOf(answer));
      exchange.post(request.sender, label, std::move(answer));
    }
  }
  return exchange.deliver(comm());
}

}  // namespace ESR
