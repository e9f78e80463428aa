#pragma once

#include <mpi.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ESR_Errors.hpp"
#include "ESR_Observer.hpp"

namespace ESR {

/// What is expected to fail as one.
enum class FailureDomain {
  Auto,  ///< the node where there are enough nodes, else the rank
  Node,
  Rank
};

/// The ranks that work together, and the loop that brings them through a failure.
///
/// A Job restores the communicator and nothing else. Data comes back from a Store, or through a
/// Context where it lives in Tpetra objects.
class Job {
 public:
  /// What a server does while it waits: it answers one message on the communicator, if there is
  /// one, and returns whether there was.
  using Service = std::function<bool(MPI_Comm)>;

  /// Collective over `parent`, whose highest ranks are set aside: first the spares, then the
  /// servers. A server waits in run() as a spare does, but is never drafted.
  explicit Job(MPI_Comm parent, int spares = 0, int servers = 0, Service service = {});
  /// Collective where there are spares: it lets them go.
  ~Job();
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// Calls `work` on the working ranks, and again on a new communicator after each failure, until
  /// it has ended on all of them. `work` starts by restoring its data where epoch() has risen.
  ///
  /// A spare waits in here, and returns false if it was never drafted. If `work` throws on one
  /// rank, this throws on all the working ranks, and the communicator is replaced. An ESR::Error
  /// that they all throw keeps its type, and leaves the communicator as it is.
  /// Calls may nest: the innermost handles the failure, and `activity`
  /// (positive) tells a drafted spare which one that is.
  bool run(const std::function<void()>& work, int activity = 0);

  /// On a spare that has just been drafted into a nested run(): the activity that it must join.
  std::optional<int> activityToJoin() const;

  /// Returns on all the working ranks or throws ProcessFailure on all. Only inside run().
  void confirm();

  /// The working ranks, for the application's messages. Each failure replaces it.
  /// MPI_COMM_NULL on a waiting spare.
  MPI_Comm comm() const;
  /// The same, for objects that may outlive the Job.
  std::shared_ptr<const MPI_Comm> sharedComm() const;
  /// The same ranks, for ESR's own messages.
  MPI_Comm libraryComm() const;
  int rank() const;
  int size() const;

  /// How many times the communicator has been replaced.
  int epoch() const;
  /// This process' rank in the parent communicator.
  int launchRank() const;
  /// The launch rank of each working rank.
  const std::vector<int>& members() const;
  /// The launch ranks of those that died while working or serving, in the order noticed.
  const std::vector<int>& lost() const;
  int sparesAtLaunch() const;
  int serversAtLaunch() const;
  /// The launch ranks of the living servers.
  const std::vector<int>& servers() const;
  /// The launch ranks of the spares that wait, or have died unnoticed.
  const std::vector<int>& spares() const;
  /// Has this rank answer messages as a server does, for as long as it is a waiting spare.
  void serveAsSpare(Service service);
  /// All the living ranks, for messages to servers, and a launch rank's place among them.
  MPI_Comm serviceComm() const;
  int serviceRankOf(int launchRank) const;
  /// The same number for ranks on the same node.
  unsigned long long nodeOf(int launchRank) const;
  /// How many nodes the working ranks run on.
  int nodes() const;
  /// A failure domain's number for each working rank, counted from 0. Auto is the node where
  /// there are more than `toleratedFailures` nodes. On one node the domain is always the rank.
  std::vector<int> domains(FailureDomain kind, int toleratedFailures) const;
  /// False where MPI ends the whole job when a rank dies.
  bool survivesFailures() const;

  /// Sets who hears of the steps of recovery, and returns the observer before. May be null.
  Observer* setObserver(Observer* observer);

  /// Before run() calls the work again, the first rank says on standard error who has died, and
  /// then this. An empty note leaves that to the work. Returns the note before.
  std::string setRestartNote(std::string note);
  /// Prints that line, unless it is empty or nobody has died since the last. Call it on all ranks.
  void reportDeaths(const std::string& consequence);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// MPI_Comm_split, for a Job's sharedComm() or what this has made of it. A failure revokes the
/// result too. So it does an MPI_Comm_dup of the result that is freed as the exception passes.
/// It cannot reach any other, on which a rank could then wait for ever. The same `color` on all
/// ranks gives a duplicate.
std::shared_ptr<const MPI_Comm> splitRevocably(const std::shared_ptr<const MPI_Comm>& parent,
                                               int color, int key);

}  // namespace ESR
