#include "ESR_Store.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <utility>

#include "Catalog.hpp"
#include "Integrity.hpp"
#include "comm/Collectives.hpp"
#include "comm/Hash.hpp"
#include "comm/Roster.hpp"
#include "comm/SparseExchange.hpp"
#include "storage/BlocksView.hpp"
#include "storage/Medium.hpp"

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

// Ranges number the blocks 0 to n - 1 once each exactly when their ends, and 0, are their starts,
// and n. Sums of hashes compare those two sets without gathering them.
bool numberedOnce(MPI_Comm comm, const std::vector<Blocks>& blocks, BlockId total) {
  std::uint64_t balance = 0;
  for (const Blocks& some : blocks) {
    balance += scramble(some.range().end()) - scramble(some.range().first);
  }
  checkMpi(MPI_Allreduce(MPI_IN_PLACE, &balance, 1, MPI_UINT64_T, MPI_SUM, comm));
  return balance == scramble(total) - scramble(0);
}

Bytes endToEnd(std::vector<Bytes> pieces) {
  if (pieces.size() == 1) return std::move(pieces.front());
  std::size_t size = 0;
  for (const Bytes& piece : pieces) size += piece.size();
  Bytes whole(size);
  auto next = whole.begin();
  for (const Bytes& piece : pieces) next = std::copy(piece.begin(), piece.end(), next);
  return whole;
}

// A shard has its pieces in rising order.
Bytes joinPieces(std::vector<Bytes> pieces) {
  std::sort(pieces.begin(), pieces.end(), [](const Bytes& a, const Bytes& b) {
    return BlocksView(a.data()).range().first < BlocksView(b.data()).range().first;
  });
  return endToEnd(std::move(pieces));
}

}  // namespace

class Store::Impl {
 public:
  Impl(Job& job, std::unique_ptr<Medium> medium) : job_(job), medium_(std::move(medium)) {}

  void stage(const std::string& name, const std::vector<Blocks>& blocks,
             const Replication& replication) {
    catchUp();
    Entry entry = placed(name, partitionFor(name, blocks, replication), replication);
    distribute(entry, blocks, true);
    staged_.push_back(std::move(entry));
  }

  void stageChanges(const std::string& name, BlockId count, std::uint64_t digest,
                    const std::function<Blocks(BlockId)>& make, const Replication& replication) {
    const Entry* before = find(name);
    if (replication.permutationRange != 0)
      throw InvalidInput("ESR: stageChanges() does not permute");
    Entry entry = placed(name, BlockPartition::ofSizes(gatherOnAll(comm(), count)), replication);
    entry.digests = gatherOnAll(comm(), digest);
    if (before != nullptr && replication.blocksIgnoreTheirNumbers && !medium_->outlivesItsRank()) {
      inheritRenumberedShards(*before, entry, placementFor(replication));
    } else if (before != nullptr) {
      inheritUnchangedShards(*before, entry);
    }
    const auto isNew = [&](const Stored& shard) { return shard.version == lastVersion_; };
    std::vector<Blocks> blocks;
    if (isNew(entry.stored[job_.rank()]))
      blocks.push_back(make(entry.partition.starts[job_.rank()]));
    if (std::any_of(entry.stored.begin(), entry.stored.end(), isNew))
      distribute(entry, blocks, false);
    // These blocks were made for the store, so its own copy needs no copying.
    if (!blocks.empty() && count > 0 && keepsCopyAtSubmitter(entry))
      medium_->write(entry.keyOf(job_.rank()), BlocksView::release(std::move(blocks.front())));
    staged_.push_back(std::move(entry));
  }

  void stageRemoval(const std::string& name) {
    catchUp();
    removals_.push_back(name);
  }

  void commit() {
    catchUp();
    job_.confirm();
    for (const std::string& name : std::exchange(removals_, {})) {
      if (const Entry* entry = find(name))
        catalog_.erase(catalog_.begin() + (entry - catalog_.data()));
    }
    for (Entry& entry : staged_) {
      Entry* previous = find(entry.name);
      (previous != nullptr ? *previous : catalog_.emplace_back()) = std::move(entry);
    }
    staged_.clear();
    dropUnlistedShards();
  }

  bool canLoad(const std::string& name, const std::vector<BlockRange>& ranges) {
    Entry& entry = committed(name);
    const std::vector<int> shards = shardsAskedFor(entry, ranges);
    verify(entry, shards);
    return std::none_of(shards.begin(), shards.end(),
                        [&](int shard) { return entry.holders[shard].empty(); });
  }

  std::vector<Blocks> load(const std::string& name, const std::vector<BlockRange>& ranges) {
    Entry& entry = committed(name);
    const std::vector<int> shards = shardsAskedFor(entry, ranges);
    std::vector<Message> answers;
    std::vector<ShardCopy> corrupted;
    // Each round but the last leaves fewer holders.
    do {
      requireCopies(entry, shards);
      std::vector<ShardCopy> sourceOfPlace;
      corrupted.clear();
      answers = serve(entry, ask(entry, ranges, sourceOfPlace), corrupted);
      for (Message& answer : answers) {
        const std::uint64_t place = answer.label >> hashBits;
        if (std::exchange(answer.label, place) != labelOf(place, spanOf(answer.body)))
          corrupted.push_back(sourceOfPlace.at(place));
      }
    } while (strikeCorrupted(comm(), corrupted, entry));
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

  void repair() {
    catchUp();
    std::vector<Entry> repaired = catalog_;
    for (Entry& entry : repaired) {
      std::vector<int> shards(entry.partition.shards());
      std::iota(shards.begin(), shards.end(), 0);
      verify(entry, shards);
      SparseExchange exchange;
      for (const Move& move : replenish(entry, job_.members(), placementFor(entry.replication))) {
        if (move.from != job_.rank()) continue;
        exchange.post(move.to, move.shard, medium_->read(entry.keyOf(move.shard)));
      }
      std::vector<ShardCopy> corrupted;
      for (Message& message : exchange.deliver(comm())) {
        const int shard = static_cast<int>(message.label);
        if (isSound(entry, shard, spanOf(message.body))) {
          medium_->write(entry.keyOf(shard), std::move(message.body));
        } else {
          corrupted.push_back({shard, job_.launchRank()});
        }
      }
      strikeCorrupted(comm(), corrupted, entry);
    }
    job_.confirm();
    catalog_ = std::move(repaired);
  }

  Entry* find(const std::string& name) {
    catchUp();
    const auto found = std::find_if(catalog_.begin(), catalog_.end(),
                                    [&](const Entry& entry) { return entry.name == name; });
    return found == catalog_.end() ? nullptr : &*found;
  }

  Entry& committed(const std::string& name) {
    Entry* entry = find(name);
    if (entry == nullptr) throw InvalidInput("ESR: the store has no entry \"" + name + "\"");
    return *entry;
  }

  std::size_t bytesHeld() const {
    std::size_t bytes = 0;
    for (const ShardKey& key : medium_->keys()) bytes += medium_->read(key).size;
    return bytes;
  }

 private:
  MPI_Comm comm() const { return job_.libraryComm(); }

  Placement placementFor(const Replication& replication) const {
    return Placement(job_.domains(replication.failureDomain, replication.replicas - 1));
  }

  Entry placed(const std::string& name, BlockPartition partition, const Replication& replication) {
    if (replication.replicas < 1) throw InvalidInput("ESR: an entry needs at least one replica");
    Entry entry{name, replication, std::move(partition), job_.epoch()};
    ++lastVersion_;
    for (int shard = 0; shard < job_.size(); ++shard) entry.stored.push_back({lastVersion_, shard});
    place(entry, job_.members(), placementFor(replication));
    return entry;
  }

  bool keepsCopyAtSubmitter(const Entry& entry) const {
    return !entry.replication.submitterKeepsOriginal || medium_->outlivesItsRank();
  }

  void distribute(Entry& entry, const std::vector<Blocks>& blocks, bool toThisRankToo) {
    const MemberIndex rankOf(job_.members());
    SparseExchange exchange;
    std::deque<Blocks> parts;
    std::vector<std::uint64_t> hashes(entry.partition.shards());
    for (const Blocks& some : blocks) {
      for (const auto& [shard, range] : entry.partition.cut(some.range())) {
        const bool whole = range.count == some.range().count;
        const BlocksView part(whole ? some : parts.emplace_back(BlocksView(some).copy(range)));
        hashes[shard] += hashOf(part.encoding());
        for (const int holder : entry.holders[shard]) {
          if (toThisRankToo || holder != job_.launchRank())
            exchange.post(rankOf[holder], shard, part.encoding());
        }
        if (toThisRankToo && entry.replication.submitterKeepsOriginal && medium_->outlivesItsRank())
          exchange.post(job_.rank(), shard, part.encoding());
      }
    }
    std::map<int, std::vector<Bytes>> piecesOfShard;
    for (Message& message : exchange.deliver(comm())) {
      piecesOfShard[static_cast<int>(message.label)].push_back(std::move(message.body));
    }
    for (auto& [shard, pieces] : piecesOfShard) {
      medium_->write(entry.keyOf(shard), joinPieces(std::move(pieces)));
    }
    addChecksums(comm(), std::move(hashes), entry);
  }

  // After a failure: forgets what was not committed, and tells drafted spares what was.
  void catchUp() {
    if (epoch_ == job_.epoch()) return;
    staged_.clear();
    removals_.clear();
    if (const auto survivor = firstRankWhere(comm(), !catalog_.empty())) {
      catalog_ = broadcast(comm(), *survivor, catalog_);
    }
    lastVersion_ = 0;
    for (Entry& entry : catalog_) {
      forgetDeadHolders(entry, job_.members());
      for (const Stored& shard : entry.stored) lastVersion_ = std::max(lastVersion_, shard.version);
    }
    if (medium_->outlivesItsRank()) surveyHolders();
    epoch_ = job_.epoch();
    dropUnlistedShards();
  }

  // Whoever can read a shard now holds it, whoever wrote it.
  void surveyHolders() {
    SparseExchange exchange;
    const std::vector<ShardKey> keys = medium_->keys();
    if (!keys.empty()) exchange.post(0, 0, pack(keys));
    for (Entry& entry : catalog_) entry.holders.assign(entry.holders.size(), {});
    for (const Message& message : exchange.deliver(comm())) {
      for (const ShardKey& key : unpack<std::vector<ShardKey>>(spanOf(message.body))) {
        for (Entry& entry : catalog_) {
          if (const auto shard = entry.shardOf(key))
            entry.holders[*shard].push_back(job_.members()[message.sender]);
        }
      }
    }
    catalog_ = broadcast(comm(), 0, catalog_);
  }

  void dropUnlistedShards() {
    for (const ShardKey& key : medium_->keys()) {
      const Entry* entry = find(key.entry);
      const auto shard = entry != nullptr ? entry->shardOf(key) : std::nullopt;
      if (!shard || indexOf(entry->holders[*shard], job_.launchRank()) < 0) medium_->erase(key);
    }
  }

  BlockPartition partitionFor(const std::string& name, const std::vector<Blocks>& blocks,
                              const Replication& replication) const {
    BlockId count = 0;
    for (const Blocks& some : blocks) count += some.range().count;
    BlockPartition asSubmitted = BlockPartition::ofSizes(gatherOnAll(comm(), count));
    if (!numberedOnce(comm(), blocks, asSubmitted.blocks)) {
      throw InvalidInput("ESR: the blocks of \"" + name + "\" are not numbered from 0, each once");
    }
    if (!replication.submitterKeepsOriginal) {
      return BlockPartition::even(asSubmitted.blocks, job_.size(), replication.permutationRange);
    }
    const bool inRankOrder =
        count == 0 ||
        (blocks.size() == 1 && blocks.front().range().first == asSubmitted.starts[job_.rank()]);
    if (!onAllRanks(comm(), inRankOrder) || replication.permutationRange != 0) {
      throw InvalidInput("ESR: where the submitter keeps the original of \"" + name +
                         "\", each rank submits one range, in rank order and not permuted");
    }
    return asSubmitted;
  }

  // By any rank.
  std::vector<int> shardsAskedFor(const Entry& entry, const std::vector<BlockRange>& ranges) const {
    const BlockId blocks = entry.partition.blocks;
    const bool valid = std::all_of(ranges.begin(), ranges.end(), [&](const BlockRange& range) {
      return range.count <= blocks && range.first <= blocks - range.count;
    });
    if (!onAllRanks(comm(), valid)) {
      throw InvalidInput("ESR: a rank asks for blocks beyond the " + std::to_string(blocks) +
                         " of \"" + entry.name + "\"");
    }
    std::vector<double> askers(entry.partition.shards());
    for (const BlockRange& range : ranges) {
      for (const auto& piece : entry.partition.cut(range)) askers[piece.shard] = 1;
    }
    sumOverRanks(comm(), askers);
    std::vector<int> shards;
    for (int shard = 0; shard < entry.partition.shards(); ++shard) {
      if (askers[shard] > 0) shards.push_back(shard);
    }
    return shards;
  }

  static void requireCopies(const Entry& entry, const std::vector<int>& shards) {
    bool lost = false;
    bool corrupted = false;
    for (const int shard : shards) {
      if (!entry.holders[shard].empty()) continue;
      lost = true;
      corrupted = corrupted || entry.corrupted[shard] > 0;
    }
    if (!lost) return;
    throw UnrecoverableFailure("ESR: every copy of some blocks of \"" + entry.name + "\" is " +
                               (corrupted ? "corrupted or lost" : "lost") + ". More than " +
                               std::to_string(entry.replication.replicas) +
                               " replicas would have been needed");
  }

  // Every copy of these shards. A corrupted one stays on its medium until the next commit, since
  // a failure may bring back a catalog that lists it.
  void verify(Entry& entry, const std::vector<int>& shards) const {
    std::vector<ShardCopy> corrupted;
    for (const int shard : shards) {
      if (indexOf(entry.holders[shard], job_.launchRank()) >= 0 &&
          !isSound(entry, shard, medium_->read(entry.keyOf(shard))))
        corrupted.push_back({shard, job_.launchRank()});
    }
    strikeCorrupted(comm(), corrupted, entry);
  }

  // Returns what the other ranks want from this one.
  std::vector<Message> ask(const Entry& entry, const std::vector<BlockRange>& ranges,
                           std::vector<ShardCopy>& sourceOfPlace) const {
    const MemberIndex rankOf(job_.members());
    std::map<int, std::vector<Wanted>> wantedFrom;
    for (const BlockRange& range : ranges) {
      for (const auto& piece : entry.partition.cut(range)) {
        const std::vector<int>& holders = entry.holders[piece.shard];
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

  // Serves nothing of a copy that it adds to `corrupted`.
  std::vector<Message> serve(const Entry& entry, const std::vector<Message>& requests,
                             std::vector<ShardCopy>& corrupted) const {
    std::map<int, std::vector<BlocksView>> shards;
    SparseExchange exchange;
    for (const Message& request : requests) {
      std::map<std::uint64_t, std::vector<Bytes>> piecesOfPlace;
      for (const Wanted& wanted : unpack<std::vector<Wanted>>(spanOf(request.body))) {
        const bool unread = shards.count(wanted.shard) == 0;
        std::vector<BlocksView>& held = shards[wanted.shard];
        if (unread) {
          const ByteSpan copy = medium_->read(entry.keyOf(wanted.shard));
          if (isSound(entry, wanted.shard, copy)) {
            held = BlocksView::split(copy);
          } else {
            corrupted.push_back({wanted.shard, job_.launchRank()});
          }
        }
        const BlockId shift = entry.stored[wanted.shard].shift;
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

  Job& job_;
  std::unique_ptr<Medium> medium_;
  std::vector<Entry> catalog_;
  std::vector<Entry> staged_;
  std::vector<std::string> removals_;
  unsigned long long lastVersion_ = 0;
  int epoch_ = 0;  // of the Job, when the catalog was last brought up to date
};

Store::Store(Job& job) : Store(job, std::make_unique<Medium>()) {}

Store::Store(Job& job, std::unique_ptr<Medium> medium)
    : impl_(std::make_unique<Impl>(job, std::move(medium))) {}

Store::~Store() = default;

void Store::submit(const std::string& name, const std::vector<Blocks>& blocks,
                   const Replication& replication) {
  stage(name, blocks, replication);
  commit();
}

void Store::stage(const std::string& name, const std::vector<Blocks>& blocks,
                  const Replication& replication) {
  impl_->stage(name, blocks, replication);
}

void Store::stageChanges(const std::string& name, BlockId count, std::uint64_t digest,
                         const std::function<Blocks(BlockId)>& make,
                         const Replication& replication) {
  impl_->stageChanges(name, count, digest, make, replication);
}

void Store::stageRemoval(const std::string& name) {
  impl_->stageRemoval(name);
}

void Store::commit() {
  impl_->commit();
}

std::vector<Blocks> Store::load(const std::string& name, const std::vector<BlockRange>& ranges) {
  return impl_->load(name, ranges);
}

bool Store::canLoad(const std::string& name, const std::vector<BlockRange>& ranges) {
  return impl_->canLoad(name, ranges);
}

void Store::repair() {
  impl_->repair();
}

std::optional<BlockId> Store::blockCount(const std::string& name) {
  const Entry* entry = impl_->find(name);
  return entry != nullptr ? std::optional(entry->partition.blocks) : std::nullopt;
}

std::vector<int> Store::holders(const std::string& name, BlockId id) {
  const Entry& entry = impl_->committed(name);
  if (id >= entry.partition.blocks) return {};
  return entry.holders[entry.partition.cut({id, 1}).front().shard];
}

std::size_t Store::bytesHeld() const {
  return impl_->bytesHeld();
}

}  // namespace ESR
