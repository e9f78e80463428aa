// A checkpoint is one manifest from each rank. The version before is kept until all ranks have said
// that theirs stands.
#include "ESR_Checkpoints.hpp"

#include "Buddies.hpp"
#include "Copier.hpp"
#include "comm/Ballot.hpp"
#include "comm/Collectives.hpp"
#include "comm/Evidence.hpp"
#include "comm/Roster.hpp"
#include "comm/Ulfm.hpp"
#include "storage/Directories.hpp"
#include "storage/Survey.hpp"

namespace ESR {
namespace {

SharedComm privateCopyOf(MPI_Comm comm) {
  SharedComm copy = splitRevocably(borrowComm(comm), 0, rankIn(comm));
  checkMpi(MPI_Comm_set_errhandler(*copy, MPI_ERRORS_RETURN));
  return copy;
}

CheckpointOptions validated(CheckpointOptions options, MPI_Comm comm) {
  const std::vector<int> shape{options.buddies, options.buddyPeriod};
  const bool alike = broadcast(comm, 0, shape) == shape;
  failTogether(comm, [&] {
    if (!alike)
      throw InvalidInput("ESR: the checkpoints' buddies or their period differ among the ranks");
    if (options.directory.empty() || options.runName.size() > 200 || options.buddies < 0 ||
        options.buddyPeriod < 1 || !(options.bytesPerSecond >= 0) ||
        options.preCopy < PreCopy::None || options.preCopy > PreCopy::Predicted) {
      throw InvalidInput(
          "ESR: checkpoints need a directory, a run name of at most 200 bytes, a form of pre-copy, "
          "0 or more buddies, their period of 1 or more, and a rate of 0 or more");
    }
  });
  return options;
}

Location locationFor(const CheckpointOptions& options) {
  return {options.directory + checkpointSubdirectory,
          options.plainFiles ? MediumKind::File : MediumKind::Pmdk,
          false,
          {},
          options.runName};
}

// The ranks that have one directory on one node share its files.
Details::CheckpointSearch searchOfOwnDirectories(MPI_Comm comm, const std::string& directory) {
  const auto places =
      gatherOnAll(comm, thisNode() ^ std::hash<std::string>()(absoluteDirectory(directory)));
  const auto mine = places.begin() + rankIn(comm);
  const Share share{static_cast<int>(std::count(places.begin(), mine, *mine)),
                    static_cast<int>(std::count(places.begin(), places.end(), *mine))};
  return {[directory, share](Location location) {
    location.directory = directory + location.directory;
    location.share = share;
    PoolDirectories directories;
    directories.push_back(std::make_unique<LocalDirectory>(std::move(location)));
    return directories;
  }};
}

}  // namespace

class Checkpoints::Impl {
 public:
  Impl(MPI_Comm parent, const CheckpointOptions& given, const Details::CheckpointSearch& search)
      : comm_(privateCopyOf(parent)),
        rank_(rankIn(*comm_)),
        options_(validated(given, *comm_)),
        nodes_(gatherOnAll(*comm_, thisNode())),
        location_(locationFor(options_)),
        search_(search.share ? search : searchOfOwnDirectories(*comm_, options_.directory)),
        survey_(std::in_place, *comm_, directories({}), options_.runName, true),
        epoch_(survey_->lastEpoch() + 1),
        version_(survey_->lastVersion()),
        retained_{{}, survey_->incomplete().files} {
    copier_.emplace(newShadow(epoch_), options_.preCopy, rank_);
    buddies_.emplace(
        *comm_, numberDomains(nodes_, FailureDomain::Auto, options_.buddies), options_.buddies,
        [this](const ShardKey& key, Bytes bytes) { copier_->receive(key, std::move(bytes)); });
  }

  // Counts the time of a call.
  template <class Call>
  auto timed(Call call) {
    struct Timer {
      double& total;
      Stopwatch stopwatch = {};
      ~Timer() { total += stopwatch.seconds(); }
    } const timer{secondsBlocked_};
    return call();
  }

  void* add(const std::string& name, std::unique_ptr<Chunk> chunk) {
    if (name.empty() || name.size() > 72 || name.find('\0') != std::string::npos)
      throw InvalidInput("ESR: a chunk's name has 1 to 72 bytes, and no NUL");
    if (copier_->chunks.count(name) != 0)
      throw InvalidInput("ESR: there is a chunk \"" + name + "\" already");
    const Copier::Pause pause(*copier_);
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
    const Copier::Pause pause(*copier_);
    copier_->chunks.erase(name);
    return add(name, std::move(resized));
  }

  void remove(const std::string& name) {
    chunk(name);
    const Copier::Pause pause(*copier_);
    copier_->chunks.erase(name);
    writesAtSend_.erase(name);
  }

  void announce(const std::string& name, bool finished) {
    {
      const std::lock_guard lock(copier_->mutex);
      chunk(name).holdOpen(!finished);
      if (finished) chunk(name).noteWrite();
    }
    copier_->wake();
    if (finished) poll();
  }

  // The copies to the buddies are spread over the step that ends in their checkpoint.
  void poll() {
    if (!buddies_->exist()) return;
    for (const auto& [name, chunk] : copier_->chunks) {
      std::unique_lock lock(copier_->mutex);
      const bool due = copier_->schedule.hasSettled(*chunk) &&
                       (buddiesAreNext() || options_.preCopy == PreCopy::AtOnce);
      lock.unlock();
      const unsigned writes = chunk->writes();
      if (!due || std::exchange(writesAtSend_[name], writes) == writes) continue;
      Bytes copy(chunk->bytes().data, chunk->bytes().data + chunk->bytes().size);
      const ShardKey key = keyOfChunk(name, PoolFormat::checksumOf({spanOf(copy)}), rank_);
      if (!buddies_->have(key)) buddies_->send(key, std::move(copy));
    }
    buddies_->poll();
  }

  void checkpoint(const std::string* only) {
    const Copier::Pause pause(*copier_);
    copier_->schedule.endStep();
    if (only != nullptr && checkpoints_ == 0) refuseToDropEarlierChunks(*only);
    survey_.reset();
    Manifest manifest{++version_, rank_, sizeOf(*comm_), {}};
    const bool toBuddies = buddiesAreNext();
    std::vector<Manifest> held;
    try {
      failTogether(*comm_, [&] { saveChunks(manifest, only); });
      if (toBuddies) held = copyToBuddies(manifest);
      held.push_back(manifest);
      failTogether(*comm_, [&] { publish(held); });
    } catch (const InvalidInput& error) {
      buddies_->forget();
      copier_->retain(retained(), true);
      // One rank and its copies of the others' may make the failed version whole.
      failTogether(*comm_, [&] { copier_->makeRoom(); });
      throw InvalidInput(
          std::string("ESR: the checkpoint has failed, and the one before stands: ") +
          error.what());
    }

    std::size_t changedBytes = 0;
    for (const auto& [name, chunk] : copier_->chunks) {
      const SavedChunk* before = newest_.find(name);
      if (before == nullptr || before->checksum != chunk->copied)
        changedBytes += chunk->bytes().size;
      copier_->schedule.learn(*chunk);
    }
    newest_ = manifest;
    if (toBuddies) withBuddies_ = held;
    copier_->retain(retained(), !toBuddies);
    restored_.clear();
    const bool passed = retained_.releaseUpTo(version_);
    if (checkpoints_++ == 0 || passed) removeEarlierPools();
    copier_->schedule.beginStep(changedBytes);
  }

  Survey& survey() {
    const Copier::Pause pause(*copier_);
    if (!survey_) survey_.emplace(*comm_, directories({}), options_.runName, false);
    // An application that asks goes on from the whole version, and numbers its own from there. So
    // newer ones that lack a file come first again if that is put back.
    if (checkpoints_ == 0 && !survey_->incomplete().groups.empty()) {
      version_ = survey_->wholeVersion();
      retained_ = survey_->incomplete();
    }
    return *survey_;
  }

  std::vector<std::optional<Bytes>> read(const std::string& name, const std::vector<int>& ranks) {
    const Copier::Pause pause(*copier_);
    return survey().read(name, ranks);
  }

  std::optional<std::pair<void*, std::size_t>> restore(const std::string& name) {
    const Copier::Pause pause(*copier_);
    const int ranks = survey().ranks();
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
    const Copier::Pause pause(*copier_);
    if (buddies_->exist()) buddies_->exchange({});
    copier_->startOver(newShadow(++epoch_));
    checkMpi(MPI_Barrier(*comm_));
    retained_ = {};
    removeEarlierPools();
    checkMpi(MPI_Barrier(*comm_));
    rmdir(location_.directory.c_str());
    // Or a faster rank could make the directory again, and lose it before its next pool is in it.
    checkMpi(MPI_Barrier(*comm_));
    survey_.reset();
    newest_ = {};
    withBuddies_.clear();
    restored_.clear();
    checkpoints_ = 0;
    expectAllChunks();
  }

  // Other ranks may be waiting for this one, unless all have the error.
  template <class Call>
  auto collectively(Call call) try {
    return timed(call);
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
    if (std::uncaught_exceptions() > 0) {
      revokeUnlessAllLeave(*comm_);
      return;
    }
    if (!buddies_->exist()) return;
    try {
      buddies_->exchange({});
    } catch (const std::exception&) {
      Ulfm::revoke(*comm_);
    }
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  CheckpointStatistics statistics() const {
    return {secondsBlocked_, copier_->bytesPersisted, buddies_->bytesSent};
  }

 private:
  PoolDirectories directories(const Retained& retained) const {
    return search_.share(
        {checkpointSubdirectory, location_.medium, false, {}, location_.runName, retained});
  }

  void removeEarlierPools() const {
    for (const auto& directory : directories(retained_))
      directory->removePools(epoch_ - 1, std::nullopt);
  }

  Shadow newShadow(int epoch) const {
    return {location_, {0, epoch, rank_, 0}, newStamp(*comm_), options_.bytesPerSecond};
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
    copier_->shadow.expect(2 * bytes * (1 + options_.buddies));
  }

  // The first goes to them too, since it replaces the pools of earlier jobs.
  bool buddiesAreNext() const {
    return buddies_->exist() && checkpoints_ % options_.buddyPeriod == 0;
  }

  // This rank's own part of the buddies' version stays too: a lost node takes others' copies with
  // it.
  std::vector<Manifest> retained() const {
    std::vector<Manifest> all = withBuddies_;
    all.push_back(newest_);
    return all;
  }

  // The first checkpoint replaces those of earlier jobs.
  void refuseToDropEarlierChunks(const std::string& only) {
    const std::vector<std::string> saved = survey().namesOfThisRank();
    failTogether(*comm_, [&] {
      for (const std::string& name : saved) {
        if (name != only && restored_.count(name) == 0)
          throw InvalidInput("ESR: restore \"" + name +
                             "\" before saving another chunk alone, or save all");
      }
    });
  }

  void saveChunks(Manifest& manifest, const std::string* only) {
    if (only != nullptr) chunk(*only);
    for (const auto& [name, chunk] : copier_->chunks) {
      const bool left = only != nullptr && name != *only;
      if (const SavedChunk* before = newest_.find(name); left && before != nullptr) {
        manifest.chunks.push_back(*before);
      } else if (left && restored_.count(name) != 0) {
        Chunk asRestored(restored_[name].data(), restored_[name].size());
        manifest.chunks.push_back({name, copier_->bringUpToDate(name, asRestored)});
      } else if (!left) {
        manifest.chunks.push_back({name, copier_->bringUpToDate(name, *chunk)});
      }
    }
  }

  std::vector<Manifest> copyToBuddies(const Manifest& manifest) {
    for (const SavedChunk& saved : manifest.chunks) {
      const ShardKey key = manifest.keyOf(saved);
      if (buddies_->have(key)) continue;
      const ByteSpan now = chunk(saved.name).bytes();
      // One that cannot be read back is missed by the buddy, who then fails the checkpoint.
      std::optional<Bytes> bytes = PoolFormat::checksumOf({now}) == saved.checksum
                                       ? Bytes(now.data, now.data + now.size)
                                       : copier_->shadow.read(key);
      if (bytes) buddies_->send(key, std::move(*bytes));
    }
    return buddies_->exchange(manifest);
  }

  void publish(const std::vector<Manifest>& manifests) {
    copier_->drain();
    copier_->makeRoom();
    for (const Manifest& manifest : manifests) {
      for (const SavedChunk& saved : manifest.chunks) {
        if (!copier_->shadow.has(manifest.keyOf(saved)))
          throw std::runtime_error("a copy of \"" + saved.name + "\" could not be written");
      }
    }
    for (const Manifest& manifest : manifests)
      copier_->shadow.put(manifest.key(), spanOf(pack(manifest)));
  }

  SharedComm comm_;
  int rank_;
  CheckpointOptions options_;
  std::vector<unsigned long long> nodes_;
  Location location_;
  Details::CheckpointSearch search_;
  std::optional<Survey> survey_;  // nothing once it is out of date
  int epoch_;
  std::uint64_t version_;
  Retained retained_;
  std::optional<Copier> copier_;
  std::optional<Buddies> buddies_;
  Manifest newest_;
  std::vector<Manifest> withBuddies_;  // the last version that went to them: theirs and this rank's
  std::map<std::string, Bytes> restored_;  // from an earlier job, until this one has a checkpoint
  std::map<std::string, unsigned> writesAtSend_;
  long long checkpoints_ = 0;
  double secondsBlocked_ = 0;
  bool broken_ = false;
};

Checkpoints::Checkpoints(MPI_Comm comm, const CheckpointOptions& options)
    : Checkpoints(comm, options, {}) {}

Checkpoints::Checkpoints(MPI_Comm comm, const CheckpointOptions& options,
                         const Details::CheckpointSearch& search) {
  Evidence::watchForFinalize();
  impl_ = std::make_unique<Impl>(comm, options, search);
}

Checkpoints::~Checkpoints() = default;

void* Checkpoints::allocate(const std::string& name, std::size_t size) {
  return impl_->allocate(name, size);
}

void Checkpoints::attach(const std::string& name, void* memory, std::size_t size) {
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

int Checkpoints::savedRanks() {
  return impl_->collectively([&] { return impl_->survey().ranks(); });
}

bool Checkpoints::hasOnlyParts() {
  return impl_->collectively([&] { return impl_->survey().hasOnlyParts(); });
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
