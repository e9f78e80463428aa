#include "app/CommitArchive.hpp"

#include <climits>

#include "comm/Collectives.hpp"
#include "solver/Records.hpp"
#include "storage/BlocksView.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

constexpr const char* versionChunk = "version";

bool describes(const Version& version, const std::vector<Variable>& variables) {
  return std::equal(version.objects.begin(), version.objects.end(), variables.begin(),
                    variables.end(), [](const KeptObject& object, const Variable& variable) {
                      return object.name == variable.name && object.kind == variable.kind;
                    });
}

std::vector<std::string> entriesOf(const Version& version) {
  std::vector<std::string> entries(version.maps.size());
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = entryOfMap(i);
  for (std::size_t i = 0; i < version.maps.size(); ++i) {
    if (version.ownedPartOf[i] >= 0) entries.push_back(entryOfOwnedRows(i));
  }
  for (std::size_t i = 0; i < version.objects.size(); ++i) {
    if (version.objects[i].hasRows()) entries.push_back(entryOfObject(i));
  }
  return entries;
}

}  // namespace

Checkpoints& CommitArchive::checkpoints() {
  if (epoch_ != job_.epoch()) {
    checkpoints_.reset();
    attached_.clear();
    CheckpointOptions options{settings_.directory, settings_.runName,
                              settings_.medium == MediumKind::File, PreCopy::None,
                              settings_.mirrors};
    options.onStorageRanks = settings_.onStorageRanks && !job_.servers().empty();
    options.parityGroupSize = settings_.parityGroupSize;
    options.snapshotDirectory = settings_.snapshotDirectory;
    options.snapshotPeriod = INT_MAX;  // save() asks for all but the first
    options.snapshotsKept = settings_.snapshotsKept;
    directories_.addThoseOfWorkers(job_, settings_.directory);
    directories_.addThoseOfSpares(job_, 0);
    if (options.onStorageRanks) directories_.addThoseOnServers(job_, settings_.directory);
    checkpoints_ = std::make_unique<Checkpoints>(job_, options, &directories_);
    iterationsSinceSnapshot_ = 0;
    version_.clear();
    checkpoints_->attach(versionChunk, version_.data(), 0);
    epoch_ = job_.epoch();
  }
  return *checkpoints_;
}

// Starting afresh would remove the parts, although the missing node may come back.
bool CommitArchive::hasCommit(bool isOurs) {
  if (!isOurs && checkpoints().hasOnlyParts()) {
    throw InvalidInput(
        "ESR: " + settings_.directory +
        " holds only parts of an earlier job's commit. Bring back the files or nodes "
        "that are missing, or set Resume = false");
  }
  return checkpoints().savedRanks() > 0;
}

void CommitArchive::save(const Commit& commit) {
  Checkpoints& chunks = checkpoints();
  std::map<std::string, Attached> before = std::exchange(attached_, {});
  for (const auto& [entry, unused] : before) chunks.remove(entry);
  for (const EntryPart& part : commit.parts) {
    auto known = before.extract(part.entry);
    const bool same =
        known && known.mapped().digest == part.digest && known.mapped().first == part.first;
    const Attached& now =
        attached_
            .emplace(part.entry, same ? std::move(known.mapped())
                                      : Attached{part.digest, part.first, part.pack(part.first)})
            .first->second;
    const ByteSpan bytes = BlocksView(now.blocks).encoding();
    chunks.attach(part.entry, const_cast<std::byte*>(bytes.data), bytes.size);
  }
  chunks.remove(versionChunk);
  version_ = job_.rank() == 0 ? pack(commit.version) : Bytes();
  chunks.attach(versionChunk, version_.data(), version_.size());
  // A commit counts as an iteration, so that an application without solves gets its snapshots too.
  if (onAnyRank(job_.libraryComm(), ++iterationsSinceSnapshot_ >= settings_.snapshotPeriod)) {
    chunks.snapshotNext();
    iterationsSinceSnapshot_ = 0;
  }
  chunks.checkpoint();
}

std::optional<Version> CommitArchive::load(const std::vector<Variable>& variables, Store& store,
                                           const Replication& replication, bool isOurs) {
  if (!hasCommit(isOurs)) return std::nullopt;
  Checkpoints& chunks = checkpoints();
  const int ranks = chunks.savedRanks();
  const auto read = chunks.read(versionChunk, std::vector<int>(job_.rank() == 0 ? 1 : 0));
  const Bytes bytes =
      broadcast(job_.libraryComm(), 0, read.empty() ? Bytes() : read.front().value_or(Bytes()));
  Version version = bytes.empty() ? Version() : unpack<Version>(spanOf(bytes));
  if (!bytes.empty()) requireOwnScalar(version.scalar, settings_.directory);
  if (!describes(version, variables)) {
    throw InvalidInput("ESR: the checkpoint in " + settings_.directory +
                       " has other variables than the Context keeps. Choose another directory, or "
                       "set Resume = false");
  }
  std::vector<int> shards;
  for (int shard = job_.rank(); shard < ranks; shard += job_.size()) shards.push_back(shard);
  for (const std::string& entry : entriesOf(version)) {
    std::vector<Blocks> blocks;
    for (std::optional<Bytes>& shard : chunks.read(entry, shards))
      blocks.push_back(BlocksView::adopt(std::move(shard.value())));
    store.stage(entry, blocks, replication);
  }
  // As many ranks as before get the partition back. Otherwise no owner is left.
  for (KeptMap& map : version.maps)
    map.layout.owners = ranks == job_.size() ? job_.members() : std::vector(ranks, INT_MAX);
  return version;
}

void CommitArchive::discard() {
  checkpoints().discard();
}

}  // namespace ESR::ESR_INSTANCE
