#include "ESR_Store.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <utility>

#include "Catalog.hpp"
#include "Integrity.hpp"
#include "ShardReader.hpp"
#include "comm/Collectives.hpp"
#include "comm/Hash.hpp"
#include "comm/Roster.hpp"
#include "comm/SparseExchange.hpp"
#include "storage/BlocksView.hpp"
#include "storage/LentBlocks.hpp"
#include "storage/Medium.hpp"

namespace ESR {
namespace {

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
  Impl(Job& job, std::unique_ptr<Medium> medium)
      : job_(job), medium_(std::move(medium)), parity_(job, *medium_) {}

  void stage(const std::string& name, const std::vector<Blocks>& blocks,
             const Replication& replication) {
    catchUp();
    Entry entry = placed(name, partitionFor(name, blocks, replication), replication);
    distribute(entry, blocks);
    if (entry.usesParity()) parity_.encode(entry, lastVersion_);
    staged_.push_back(std::move(entry));
  }

  // With `makeLasts`, it may be called for as long as the entry is read.
  std::size_t stageChanges(const std::string& name, BlockId count, std::uint64_t digest,
                           const std::function<LentBlocks(BlockId)>& make, bool makeLasts,
                           const Replication& replication) {
    const Entry* before = find(name);
    if (replication.permutationRange != 0)
      throw InvalidInput("ESR: stageChanges() does not permute");
    Entry entry = placed(name, BlockPartition::ofSizes(gatherOnAll(comm(), count)), replication);
    entry.digests = gatherOnAll(comm(), digest);
    if (before != nullptr) inherit(*before, entry);
    const auto isNew = [&](const Stored& shard) { return shard.version == lastVersion_; };
    const BlockId first = entry.partition.starts[job_.rank()];
    std::optional<LentBlocks> blocks;
    if (isNew(entry.stored[job_.rank()])) blocks = make(first);
    const std::size_t bytes = blocks ? blocks->size() : 0;
    if (count == 0) blocks.reset();
    if (std::any_of(entry.stored.begin(), entry.stored.end(), isNew)) sendOwnShard(entry, blocks);

    const ShardKey key = entry.keyOf(job_.rank());
    if (entry.usesParity() && replication.submitterKeepsOriginal && makeLasts) {
      if (count > 0) medium_->promise(key, [make, first] { return make(first).joined(); });
    } else if (blocks && keepsCopyAtSubmitter(entry)) {
      medium_->write(key, std::move(*blocks).joined());
    }
    staged_.push_back(std::move(entry));
    return bytes;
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
    return ShardReader(job_, *medium_, parity_, committed(name)).canLoad(ranges);
  }

  std::vector<Blocks> load(const std::string& name, const std::vector<BlockRange>& ranges) {
    return ShardReader(job_, *medium_, parity_, committed(name)).load(ranges);
  }

  void repair() {
    catchUp();
    std::vector<Entry> repaired = catalog_;
    for (Entry& entry : repaired) {
      std::vector<int> shards(entry.partition.shards());
      std::iota(shards.begin(), shards.end(), 0);
      ShardReader(job_, *medium_, parity_, entry).verify(shards);
      if (entry.usesParity()) {
        parity_.decodeLost(entry, shards);
        if (!parity_.stands(entry)) parity_.encode(entry, ++lastVersion_);
      } else {
        addCopies(entry);
      }
    }
    job_.confirm();
    catalog_ = std::move(repaired);
    if (staged_.empty()) parity_.dropUnlisted(catalog_);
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

  std::size_t bytesHeld() const { return medium_->bytes() + parity_.bytes(); }

 private:
  MPI_Comm comm() const { return job_.libraryComm(); }

  Placement placementFor(const Replication& replication) const {
    return Placement(job_.domains(replication.failureDomain, replication.replicas - 1));
  }

  Entry placed(const std::string& name, BlockPartition partition, const Replication& replication) {
    if (replication.replicas < 1) throw InvalidInput("ESR: an entry needs at least one replica");
    if (replication.parityGroupSize != 0) checkParityGroupSize(replication.parityGroupSize, 1);
    Entry entry{name, replication, std::move(partition), job_.epoch()};
    ++lastVersion_;
    for (int shard = 0; shard < job_.size(); ++shard) entry.stored.push_back({lastVersion_, shard});
    place(entry, job_.members(), placementFor(replication));
    return entry;
  }

  void inherit(const Entry& before, Entry& entry) const {
    if (entry.usesParity() || before.usesParity()) return inheritWithParity(before, entry);
    if (!entry.replication.blocksIgnoreTheirNumbers || medium_->outlivesItsRank())
      return inheritUnchangedShards(before, entry);
    inheritRenumberedShards(before, entry, placementFor(entry.replication));
  }

  bool keepsCopyAtSubmitter(const Entry& entry) const {
    return !entry.replication.submitterKeepsOriginal || medium_->outlivesItsRank() ||
           entry.usesParity();
  }

  void addCopies(Entry& entry) {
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

  void distribute(Entry& entry, const std::vector<Blocks>& blocks) {
    const MemberIndex rankOf(job_.members());
    SparseExchange exchange;
    std::deque<Blocks> parts;
    std::vector<std::uint64_t> hashes(entry.partition.shards());
    for (const Blocks& some : blocks) {
      for (const auto& [shard, range] : entry.partition.cut(some.range())) {
        const bool whole = range.count == some.range().count;
        const BlocksView part(whole ? some : parts.emplace_back(BlocksView(some).copy(range)));
        hashes[shard] += hashOf(part.encoding());
        for (const int holder : entry.holders[shard])
          exchange.post(rankOf[holder], shard, part.encoding());
        if (entry.replication.submitterKeepsOriginal && medium_->outlivesItsRank())
          exchange.post(job_.rank(), shard, part.encoding());
      }
    }
    receiveShards(entry, exchange, std::move(hashes));
  }

  void sendOwnShard(Entry& entry, const std::optional<LentBlocks>& blocks) {
    const int shard = job_.rank();
    SparseExchange exchange;
    std::vector<std::uint64_t> hashes(entry.partition.shards());
    if (blocks) {
      const MemberIndex rankOf(job_.members());
      hashes[shard] = PoolFormat::checksumOf({blocks->head(), blocks->tail()});
      for (const int holder : entry.holders[shard]) {
        if (holder != job_.launchRank())
          exchange.post(rankOf[holder], shard, blocks->head(), blocks->tail());
      }
    }
    receiveShards(entry, exchange, std::move(hashes));
    if (!entry.usesParity()) return;
    parity_.encode(entry, lastVersion_,
                   blocks ? std::vector{blocks->head(), blocks->tail()} : std::vector<ByteSpan>());
  }

  void receiveShards(Entry& entry, SparseExchange& exchange, std::vector<std::uint64_t> hashes) {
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
    if (!allHaveOneCatalog())
      catalog_ = broadcast(comm(), firstRankWhere(comm(), !catalog_.empty()).value(), catalog_);
    lastVersion_ = 0;
    for (Entry& entry : catalog_) {
      forgetDeadHolders(entry, job_.members());
      lastVersion_ = std::max(lastVersion_, entry.parityVersion);
      for (const Stored& shard : entry.stored) lastVersion_ = std::max(lastVersion_, shard.version);
    }
    if (medium_->outlivesItsRank()) surveyHolders();
    epoch_ = job_.epoch();
    dropUnlistedShards();
  }

  // A failure may have kept some from learning of a corrupted copy.
  bool allHaveOneCatalog() const {
    std::uint64_t mark = 0;
    for (const Entry& entry : catalog_)
      mark = scramble(mark + 1) + hashOf(spanOf(pack(entry.holders))) +
             scramble(hashOf(spanOf(pack(entry.corrupted))));
    return onAllRanks(comm(), mark == broadcast(comm(), 0, mark));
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
    parity_.dropUnlisted(catalog_);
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

  Job& job_;
  std::unique_ptr<Medium> medium_;
  StoreParity parity_;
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
  impl_->stageChanges(
      name, count, digest, [&](BlockId first) { return LentBlocks(make(first)); }, false,
      replication);
}

std::size_t stageLentChanges(Store& store, const std::string& name, BlockId count,
                             std::uint64_t digest, const std::function<LentBlocks(BlockId)>& lend,
                             const Replication& replication) {
  return store.impl_->stageChanges(name, count, digest, lend, true, replication);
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
