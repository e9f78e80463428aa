// The vote of a rank that cannot know whether the others will come to vote too.
//
// If they have thrown the same error they will, however slowly, and nothing may be revoked. If not,
// they may be waiting for this rank inside MPI. The clock cannot tell these apart, but a
// synchronous message can: it completes only once its receiver is inside MPI. So each such voter
// knocks at the next rank of a ring, and gives up if that one is in MPI and still does not vote.
#pragma once

#include <functional>

#include "comm/Mpi.hpp"
#include "comm/Ulfm.hpp"

namespace ESR {

// An agreement ANDs these, so it comes out as No unless all ranks are at the same kind of place.
enum Vote : int { No = 0, GoOn = 1, Finished = 2, Threw = 4, Leaving = 8 };

class Ballot {
 public:
  // `run` numbers the outermost call of run() in which the other ranks may be waiting.
  Ballot(SharedComm comm, long long run);
  ~Ballot();
  Ballot(const Ballot&) = delete;
  Ballot& operator=(const Ballot&) = delete;

  // From now on, being inside MPI answers a knock.
  void listen();

  // Calls `interrupt`, once at most, if the others must be made to vote. An impatient rank does so
  // after a few seconds even if its knock is not answered.
  Ulfm::Votes cast(Vote vote, const std::function<void()>& interrupt, bool impatient = false);

  // Collective, when all have cast the same vote. Clears the messages away, and returns on all
  // ranks alike whether the communicators are still whole.
  bool settle(bool wholeHere);

 private:
  void knock();
  bool hasCompleted(MPI_Request& request);
  void dropRequests();

  SharedComm comm_;
  int next_;
  int previous_;
  int knockTag_;
  bool listening_ = false;
  bool knocked_ = false;
  bool failed_ = false;
  MPI_Request door_ = MPI_REQUEST_NULL;
  MPI_Request knock_ = MPI_REQUEST_NULL;
  MPI_Request haveVoted_ = MPI_REQUEST_NULL;
  MPI_Request nextHasVoted_ = MPI_REQUEST_NULL;
  MPI_Request nextDies_ = MPI_REQUEST_NULL;  // never matched
};

// For a last step, after which no vote would follow: if it throws on one rank, this throws on all.
// A death is left for the next call to find.
void throwOnAllIfOnAny(MPI_Comm comm, const std::function<void()>& step);

// For an object that an exception destroys, perhaps on this rank alone. Revokes `comm` unless the
// other ranks soon make this call too, so that none waits on it for ever.
void revokeUnlessAllLeave(MPI_Comm comm) noexcept;

}  // namespace ESR
