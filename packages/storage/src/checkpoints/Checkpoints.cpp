// A checkpoint is a version whose marker is a manifest of chunks.
#include "ESR_Checkpoints.hpp"

#include "Copier.hpp"
#include "SavedCheckpoint.hpp"
#include "comm/Ballot.hpp"
#include "comm/Collectives.hpp"
#include "comm/Communicators.hpp"
#include "comm/Evidence.hpp"
#include "comm/Ulfm.hpp"
#include "comm/Warning.hpp"

namespace ESR {
namespace {

SharedComm privateCopyOf(MPI_Comm comm) {
  Evidence::watchForFinalize();
  SharedComm copy = splitRevocably(borrowComm(comm), 0, rankIn(comm));
  checkMpi(MPI_Comm_set_errhandler(*copy, MPI_ERRORS_RETURN));
  return copy;
}

constexpr const char* subdirectory = "/checkpoints";

CheckpointOptions validated(CheckpointOptions options, MPI_Comm comm, const Job* job) {
  const bool snapshots = !options.snapshotDirectory.empty();
  const std::vector<int> shape{options.buddies, options.buddyPeriod, options.onStorageRanks ? 1 : 0,
                               snapshots ? options.snapshotPeriod : -1, options.parityGroupSize};
  const bool alike = broadcast(comm, 0, shape) == shape;
  failTogether(comm, [&] {
    if (!alike)
      throw InvalidInput(
          "ESR: the checkpoints' buddies, storage ranks or snapshots differ among the ranks");
    if (options.directory.empty() || options.runName.size() > 200 || options.buddies < 0 ||
        options.buddyPeriod < 1 || !(options.bytesPerSecond >= 0) ||
        options.preCopy < PreCopy::None || options.preCopy > PreCopy::Predicted) {
      throw InvalidInput(
          "ESR: checkpoints need a directory, a run name of at most 200 bytes, a form of pre-copy, "
          "0 or more buddies, their period of 1 or more, and a rate of 0 or more");
    }
    if (snapshots && (options.snapshotPeriod < 1 || options.snapshotsKept < 1))
      throw InvalidInput("ESR: snapshots need a period of 1 or more, and 1 or more kept");
    if (options.parityGroupSize != 0)
      checkParityGroupSize(options.parityGroupSize, options.buddies);
    if (options.onStorageRanks && (job == nullptr || job->serversAtLaunch() == 0))
      throw InvalidInput("ESR: checkpoints on storage ranks need a Job or a Context that has some");
  });
  // Only the caller's thread may send.
  if (options.onStorageRanks) options.preCopy = PreCopy::None;
  return options;
}

PoolSettings poolSettingsOf(const CheckpointOptions& options) {
  PoolSettings settings;
  settings.directory = absoluteDirectory(options.directory);
  settings.medium = options.plainFiles ? MediumKind::File : MediumKind::Pmdk;
  settings.runName = options.runName;
  settings.onStorageRanks = options.onStorageRanks;
  settings.snapshotDirectory = absoluteDirectory(options.snapshotDirectory);
  settings.parityGroupSize = options.parityGroupSize;
  settings.snapshotsKept = options.snapshotsKept;
  settings.bytesPerSecond = options.bytesPerSecond;
  return settings;
}

}  // namespace

class Checkpoints::Impl {
 public:
  Impl(MPI_Comm parent, const CheckpointOptions& given, const Job* job, const Directories* known)
      : comm_(privateCopyOf(parent)),
        rank_(rankIn(*comm_)),
        options_(validated(given, *comm_, job)),
        job_(job),
        jobEpoch_(job != nullptr ? job->epoch() : 0),
        set_(*comm_, job, poolSettingsOf(options_), history_, subdirectory) {
    if (known != nullptr) history_.directories = *known;
    collectively([&] {
      if (job != nullptr) history_.directories.addThoseOfWorkers(*job, set_.settings.directory);
      if (options_.onStorageRanks)
        history_.directories.addThoseOnServers(*job, set_.settings.directory);
      version_ = saved_.emplace(set_, true).lastVersion();
      history_.retained.files = saved_->incomplete().files;
      const std::string error = firstMessage(*comm_, set_.whyNoSnapshots());
      if (!error.empty() && jobEpoch_ == 0) throw InvalidInput("ESR: " + error);
      copier_.emplace(newWriter(), options_.preCopy, rank_);
    });
  }

  void* add(const std::string& name, std::unique_ptr<Chunk> chunk) {
    if (name.empty() || name.size() > 72 || name.find('\0') != std::string::npos)
      throw InvalidInput("ESR: a chunk's name has 1 to 72 bytes, and no NUL");
    if (copier_->chunks.count(name) != 0)
      throw InvalidInput("ESR: there is a chunk \"" + name + "\" already");
    const auto pause = copier_->pause();
    // Until the application says so or a checkpoint comes, there is nothing in it worth copying.
    chunk->writesAtCopy = chunk->writesAtCheckpoint = chunk->writesSeen = chunk->writes();
    void* memory = (copier_->chunks[name] = std::move(chunk))->data();
    expectAllChunks();
    return memory;
  }

  void* allocate(const std::string& name, std::size_t size) {
    return add(name, std::make_unique<Chunk>(size, options_.pageProtection));
  }

  void* resize(const std::string& name, std::size_t size) {
    const ByteSpan before = chunk(name).bytes();
    if (!chunk(name).isAllocated())
      throw InvalidInput("ESR: \"" + name + "\" is attached; remove it and attach it again");
    auto resized = std::make_unique<Chunk>(size, options_.pageProtection);
    std::copy_n(before.data, std::min(before.size, size), resized->data());
    const auto pause = copier_->pause();
    copier_->chunks.erase(name);
    return add(name, std::move(resized));
  }

  void remove(const std::string& name) {
    chunk(name);
    const auto pause = copier_->pause();
    copier_->chunks.erase(name);
    writesAtSend_.erase(name);
  }

  void announce(const std::string& name, bool finished) {
    {
      const std::lock_guard lock(copier_->mutex);
      chunk(name).holdOpen(!finished);
      if (finished) chunk(name).noteWrite();
    }
    if (finished) poll();
  }

  // The copies to the buddies are spread over the step that ends in their checkpoint.
  void poll() {
    if (!peers().exist()) return;
    for (const auto& [name, chunk] : copier_->chunks) {
      std::unique_lock lock(copier_->mutex);
      const bool due = copier_->schedule.hasSettled(*chunk) &&
                       (buddiesAreNext() || options_.preCopy == PreCopy::AtOnce);
      lock.unlock();
      const unsigned writes = chunk->writes();
      if (!due || std::exchange(writesAtSend_[name], writes) == writes) continue;
      Bytes copy(chunk->bytes().data, chunk->bytes().data + chunk->bytes().size);
      const ShardKey key = keyOfChunk(name, PoolFormat::checksumOf({spanOf(copy)}), rank_);
      if (!peers().have(key)) peers().send(Record::of(key, std::move(copy)));
    }
    peers().poll();
  }

  void checkpoint(const std::string* only) {
    const auto pause = copier_->pause();
    copier_->schedule.endStep();
    if (only != nullptr && checkpoints_ == 0) refuseToDropEarlierChunks(*only);
    saved_.reset();
    Manifest manifest{++version_, rank_, sizeOf(*comm_), {}};
    commit(manifest, only);
    std::size_t changedBytes = 0;
    for (const auto& [name, chunk] : copier_->chunks) {
      const SavedChunk* before = newest_.find(name);
      if (before == nullptr || before->checksum != chunk->copied)
        changedBytes += chunk->bytes().size;
      copier_->schedule.learn(*chunk);
    }
    newest_ = manifest;
    restored_.clear();
    const bool passed = history_.retained.releaseUpTo(version_);
    if (checkpoints_++ == 0 || passed) set_.remove({history_.epoch - 1});
    copier_->schedule.beginStep(changedBytes);
  }

  void snapshotNext() { snapshotNext_ = true; }

  const SavedCheckpoint& saved() {
    const auto pause = copier_->pause();
    if (!saved_) saved_.emplace(set_, false);
    // An application that asks goes on from the whole version, and numbers its own from there. So
    // newer ones that lack a file come first again if that is put back.
    if (checkpoints_ == 0 && !saved_->incomplete().groups.empty()) {
      version_ = saved_->version();
      history_.retained = saved_->incomplete();
    }
    return *saved_;
  }

  std::vector<std::optional<Bytes>> read(const std::string& name, const std::vector<int>& ranks) {
    const auto pause = copier_->pause();
    return saved().read(name, ranks);
  }

  std::optional<std::pair<void*, std::size_t>> restore(const std::string& name) {
    const auto pause = copier_->pause();
    const int ranks = saved().ranks();
    if (ranks != 0 && ranks != sizeOf(*comm_))
      throw InvalidInput("ESR: the checkpoint is of " + std::to_string(ranks) +
                         " ranks. On another number, use read()");
    std::optional<Bytes> bytes = std::move(read(name, {rank_}).front());
    failTogether(*comm_, [&] {
      if (!bytes) return;
      if (copier_->chunks.count(name) == 0) allocate(name, bytes->size());
      if (chunk(name).bytes().size == bytes->size()) return;
      if (!chunk(name).isAllocated())
        throw InvalidInput("ESR: \"" + name + "\" was saved with " + std::to_string(bytes->size()) +
                           " bytes, and is attached with another size");
      resize(name, bytes->size());
    });
    if (!bytes) return std::nullopt;
    chunk(name).noteWrite();
    std::copy(bytes->begin(), bytes->end(), chunk(name).data());
    if (checkpoints_ == 0) restored_[name] = std::move(*bytes);
    return std::pair<void*, std::size_t>(chunk(name).data(), chunk(name).bytes().size);
  }

  void discard() {
    const auto pause = copier_->pause();
    drainPeers();
    bytesSentBefore_ += writer().bytesSent();
    ++history_.epoch;
    std::exchange(copier_->writer, newWriter())->pools.close();
    checkMpi(MPI_Barrier(*comm_));
    history_.retained = {};
    set_.removeAll();
    checkMpi(MPI_Barrier(*comm_));
    for (const std::string& parent : {set_.settings.directory, set_.settings.snapshotDirectory}) {
      if (!parent.empty()) rmdir((parent + subdirectory).c_str());
    }
    // Or a faster rank could make the directory again, and lose it before its next pool is in it.
    checkMpi(MPI_Barrier(*comm_));
    saved_.reset();
    newest_ = {};
    restored_.clear();
    checkpoints_ = 0;
    expectAllChunks();
  }

  // Counts the time of a call. Other ranks may be waiting for this one, unless all have the error.
  template <class Call>
  auto collectively(Call call) -> decltype(call()) try {
    const std::shared_ptr<void> timer(nullptr, [this, stopwatch = Stopwatch()](void* /*nothing*/) {
      secondsBlocked_ += stopwatch.seconds();
    });
    return call();
  } catch (const Error&) {
    throw;
  } catch (...) {
    broken_ = true;
    Ulfm::revoke(*comm_);
    throw;
  }

  // Copies that are on their way to a buddy must arrive before their buffers go.
  ~Impl() {
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (broken_ || finalized != 0) return;
    try {
      std::uncaught_exceptions() > 0 ? revokeUnlessAllLeave(*comm_) : drainPeers();
      // Storage ranks answer only while the job runs, and let go of their pools after a failure.
      if (options_.onStorageRanks && Communicators::allIsWell() && job_->epoch() == jobEpoch_)
        writer().pools.close();
    } catch (const std::exception&) {
      Ulfm::revoke(*comm_);
    }
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  CheckpointStatistics statistics() const {
    return {secondsBlocked_, copier_->bytesPersisted, bytesSentBefore_ + writer().bytesSent()};
  }

 private:
  VersionWriter& writer() const { return *copier_->writer; }
  PeerCopies& peers() const { return writer().peers; }

  std::unique_ptr<VersionWriter> newWriter() const {
    const int buddies = options_.buddies;
    return std::make_unique<VersionWriter>(
        set_, set_.toWrite(buddies),
        numberDomains(gatherOnAll(*comm_, thisNode()), FailureDomain::Auto, buddies), buddies);
  }

  void drainPeers() {
    peers().endVersion({});
    peers().awaitVersion();
  }

  Chunk& chunk(const std::string& name) {
    const auto found = copier_->chunks.find(name);
    if (found == copier_->chunks.end())
      throw InvalidInput("ESR: there is no chunk \"" + name + "\"");
    return *found->second;
  }

  void expectAllChunks() {
    std::size_t bytes = 0;
    for (const auto& [name, chunk] : copier_->chunks)
      bytes += PoolFormat::aligned(chunk->bytes().size);
    const double ofOthers =
        writer().parity ? writer().parity->share() : static_cast<double>(peers().sources().size());
    writer().pools.expect(
        static_cast<std::size_t>(2 * static_cast<double>(bytes) * (1 + ofOthers)));
  }

  // The first goes to them too, since it replaces the pools of earlier jobs.
  bool buddiesAreNext() const {
    return writer().hasPeers() && checkpoints_ % options_.buddyPeriod == 0;
  }

  // The first checkpoint replaces those of earlier jobs.
  void refuseToDropEarlierChunks(const std::string& only) {
    const SavedCheckpoint& before = saved();
    std::vector<int> ranks;
    for (int rank = rank_; rank < before.ranks(); rank += sizeOf(*comm_)) ranks.push_back(rank);
    const std::vector<Manifest> manifests = before.manifestsOf(ranks);
    failTogether(*comm_, [&] {
      for (const Manifest& manifest : manifests) {
        for (const SavedChunk& chunk : manifest.chunks) {
          if (chunk.name != only && restored_.count(chunk.name) == 0)
            throw InvalidInput("ESR: restore \"" + chunk.name +
                               "\" before saving another chunk alone, or save all");
        }
      }
    });
  }

  void saveChunks(Manifest& manifest, const std::string* only) {
    if (only != nullptr) chunk(*only);
    writer().pools.forgetErrors();
    for (const auto& [name, chunk] : copier_->chunks) {
      if (only == nullptr || name == *only) {
        manifest.chunks.push_back({name, copier_->bringUpToDate(name, *chunk)});
      } else if (const SavedChunk* before = newest_.find(name)) {
        manifest.chunks.push_back(*before);
      } else if (restored_.count(name) != 0) {
        Chunk asRestored(restored_[name].data(), restored_[name].size());
        manifest.chunks.push_back({name, copier_->bringUpToDate(name, asRestored)});
      }
    }
  }

  void commit(Manifest& manifest, const std::string* only) try {
    const auto requireNoError = [&] {
      if (!writer().error().empty()) throw std::runtime_error(writer().error());
    };
    failTogether(*comm_, [&] {
      saveChunks(manifest, only);
      writer().pools.settled(true);
      requireNoError();
    });
    // Buddies and snapshots get what the pools have, since the memory may have changed again.
    std::vector<Record> records;
    records.reserve(manifest.chunks.size() + 1);
    for (const SavedChunk& saved : manifest.chunks) records.push_back({manifest.keyOf(saved)});
    const Bytes marker = pack(manifest);
    records.push_back({manifest.key(), {spanOf(marker)}});
    const bool snapshot = !options_.snapshotDirectory.empty() &&
                          (snapshotNext_ || checkpoints_ % options_.snapshotPeriod == 0);
    writer().begin(records, {buddiesAreNext(), snapshot});
    writer().isSaved(true);
    failTogether(*comm_, requireNoError);
    writer().confirm();
    snapshotNext_ = false;
    const std::string error = snapshot ? firstMessage(*comm_, writer().snapshotError()) : "";
    if (!error.empty()) warnOnce(rank_ == 0, "a checkpoint has no snapshot: " + error);
  } catch (const InvalidInput& error) {
    failTogether(*comm_, [&] { writer().abandon(); });
    throw InvalidInput(std::string("ESR: the checkpoint has failed, and the one before stands: ") +
                       error.what());
  }

  SharedComm comm_;
  int rank_;
  CheckpointOptions options_;
  const Job* job_;
  int jobEpoch_;
  PoolHistory history_;
  PoolSet set_;
  std::optional<SavedCheckpoint> saved_;  // nothing once it is out of date
  std::uint64_t version_ = 0;
  std::optional<Copier> copier_;
  Manifest newest_;
  std::map<std::string, Bytes> restored_;  // from an earlier job, until this one has a checkpoint
  std::map<std::string, unsigned> writesAtSend_;
  long long checkpoints_ = 0;
  double secondsBlocked_ = 0;
  std::size_t bytesSentBefore_ = 0;  // the last discard()
  bool snapshotNext_ = false;
  bool broken_ = false;
};

Checkpoints::Checkpoints(MPI_Comm comm, const CheckpointOptions& options)
    : impl_(std::make_unique<Impl>(comm, options, nullptr, nullptr)) {}

Checkpoints::Checkpoints(const Job& job, const CheckpointOptions& options, const Directories* known)
    : impl_(std::make_unique<Impl>(job.comm(), options, &job, known)) {}

Checkpoints::~Checkpoints() = default;

void* Checkpoints::allocate(const std::string& name, std::size_t size) {
  return impl_->allocate(name, size);
}

void Checkpoints::attach(const std::string& name, void* memory, std::size_t size) {
  if (size > 0 && !hostCanRead(memory)) {
    throw InvalidInput("ESR: the host cannot read the memory of \"" + name +
                       "\". If it is on a device, attach a copy on the host");
  }
  impl_->add(name, std::make_unique<Chunk>(memory, size));
}

void* Checkpoints::resize(const std::string& name, std::size_t size) {
  return impl_->resize(name, size);
}

void Checkpoints::remove(const std::string& name) {
  impl_->remove(name);
}

void Checkpoints::written(const std::string& name) {
  impl_->collectively([&] { impl_->announce(name, true); });
}

void Checkpoints::willWrite(const std::string& name) {
  impl_->collectively([&] { impl_->announce(name, false); });
}

void Checkpoints::poll() {
  impl_->collectively([&] { impl_->poll(); });
}

void Checkpoints::checkpoint() {
  impl_->collectively([&] { impl_->checkpoint(nullptr); });
}

void Checkpoints::checkpoint(const std::string& name) {
  impl_->collectively([&] { impl_->checkpoint(&name); });
}

void Checkpoints::snapshotNext() {
  impl_->snapshotNext();
}

int Checkpoints::savedRanks() {
  return impl_->collectively([&] { return impl_->saved().ranks(); });
}

bool Checkpoints::hasOnlyParts() {
  return impl_->collectively([&] { return impl_->saved().hasOnlyParts(); });
}

std::optional<std::pair<void*, std::size_t>> Checkpoints::restore(const std::string& name) {
  return impl_->collectively([&] { return impl_->restore(name); });
}

std::vector<std::optional<Bytes>> Checkpoints::read(const std::string& name,
                                                    const std::vector<int>& ranks) {
  return impl_->collectively([&] { return impl_->read(name, ranks); });
}

void Checkpoints::discard() {
  impl_->collectively([&] { impl_->discard(); });
}

CheckpointStatistics Checkpoints::statistics() const {
  return impl_->statistics();
}

}  // namespace ESR
