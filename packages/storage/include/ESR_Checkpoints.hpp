#pragma once

#include <mpi.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ESR_Bytes.hpp"
#include "ESR_Job.hpp"

namespace ESR {

class Directories;

/// When a chunk that has been written is copied in the background, ahead of the checkpoint.
enum class PreCopy {
  None,
  AtOnce,
  Delayed,   ///< from as late as still leaves time for all, as learned from the step before
  Predicted  ///< likewise, and only once it has been written as often as in that step
};

struct CheckpointOptions {
  std::string directory;            ///< on each node
  std::string runName = "default";  ///< another run's checkpoints are refused
  bool plainFiles = false;          ///< in place of libpmemobj pools
  PreCopy preCopy = PreCopy::Predicted;
  int buddies = 0;  ///< further copies, each on another node, or another rank if those are too few
  int buddyPeriod = 1;        ///< checkpoints for each that goes to the buddies
  double bytesPerSecond = 0;  ///< if not 0, a rank writes its pools no faster
  /// Notices writes to allocated chunks by their page faults. A system call or an MPI receive into
  /// such a chunk fails unless willWrite() comes first.
  bool pageProtection = false;
  /// Puts the pools on the Job's storage ranks, and the buddies' copies on further ones. There is
  /// then no pre-copy.
  bool onStorageRanks = false;
  /// A directory that all ranks share. A job on other nodes can restore from what is copied there.
  std::string snapshotDirectory = {};
  int snapshotPeriod = 1;  ///< checkpoints for each snapshot, from the first on
  int snapshotsKept = 2;
  /// If not 0, parity over groups of up to this many ranks takes the place of the buddies' copies,
  /// and survives as many losses. A checkpoint computes it, with no pre-copy.
  int parityGroupSize = 0;
};

struct CheckpointStatistics {
  double secondsBlocked = 0;  ///< in the collective calls, and those that announce writes or poll
  std::size_t bytesPersisted = 0;  ///< of this rank's own chunks
  std::size_t bytesSent = 0;       ///< to buddies
};

/// Named chunks of memory that are saved in pools. It needs no Trilinos.
///
/// Call it from one thread, and destroy it before MPI_Finalize. The collective calls throw the same
/// ESR::Error on all ranks, or ProcessFailure.
class Checkpoints {
 public:
  /// Collective. Finds the newest checkpoint that is whole, and changes no file.
  Checkpoints(MPI_Comm comm, const CheckpointOptions& options);
  /// The same on a Job's working ranks, which may have storage ranks. Make it inside Job::run(),
  /// and anew after each failure. A Context passes the directories of its spares and dead ranks.
  Checkpoints(const Job& job, const CheckpointOptions& options, const Directories* known = nullptr);
  /// Collective where there are buddies.
  ~Checkpoints();
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;

  /// Zeroed memory, which this object owns. A name has 1 to 72 bytes.
  void* allocate(const std::string& name, std::size_t size);
  /// The caller's memory, which must stay until remove() or this object's end.
  void attach(const std::string& name, void* memory, std::size_t size);
  /// Of an allocated chunk. It keeps the contents, and may move them.
  void* resize(const std::string& name, std::size_t size);
  void remove(const std::string& name);

  /// Says that the application has finished a write to the chunk, so that pre-copy may begin. It is
  /// a hint: a checkpoint compares checksums, and misses no write that was not announced.
  void written(const std::string& name);
  /// Lifts a chunk's page protection until written() or the next checkpoint.
  void willWrite(const std::string& name);
  /// Moves the copies to and from buddies along, as written() does.
  void poll();

  /// Collective. Saves all chunks as one version. If it throws, the version before stands.
  void checkpoint();
  /// On all ranks. Has the next checkpoint make a snapshot, whatever their period.
  void snapshotNext();
  /// Collective. Like checkpoint(), but the other chunks stay as the last checkpoint or restore had
  /// them. Those of an earlier job must have been restored.
  void checkpoint(const std::string& name);

  /// Collective. How many ranks made the newest whole checkpoint; 0 if there is none.
  int savedRanks();
  /// Collective. Whether checkpoints were made, but so much is missing that none is whole. The rest
  /// stays until as many checkpoints have been made again, in case what is missing comes back.
  bool hasOnlyParts();
  /// Collective. Gives the chunk what this rank saved under its name. An allocated chunk is
  /// resized, and a missing one allocated. Returns it, or nothing if none was saved. Throws
  /// InvalidInput if savedRanks() is another number than there are now, or an attached chunk has
  /// another size.
  std::optional<std::pair<void*, std::size_t>> restore(const std::string& name);
  /// Collective. What each of `ranks` saved under the name, for a restore on any number of ranks.
  std::vector<std::optional<Bytes>> read(const std::string& name, const std::vector<int>& ranks);

  /// Collective. Removes all of this run's checkpoints, but no file that cannot be read.
  void discard();

  CheckpointStatistics statistics() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// What the servers of a Job must do to be its storage ranks. A Context's do this already.
Job::Service storageService();

}  // namespace ESR
