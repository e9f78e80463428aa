// A storage rank holds the compute ranks' pools. A waiting spare answers as one does, as its node
// may have pools from a job that drafted it.
#pragma once

#include "ESR_Job.hpp"
#include "storage/PoolDirectory.hpp"

namespace ESR {

// Where this rank would keep the pools of one of the Job's activities. Empty if it does not know.
using DirectoryFor = std::function<std::string(int activity)>;

Job::Service makeStorageServer(DirectoryFor directoryFor = {});

// The directory of rank `server` of `comm`, on which that runs. Its calls and those of its sinks
// throw ProcessFailure if the rank has died. A spare's death is no failure: it then seems empty.
std::unique_ptr<PoolDirectory> makeRemoteDirectory(MPI_Comm comm, int server, Location location,
                                                   bool isSpare = false);

// See DirectoryFor. Nothing if the spare has died.
std::optional<std::string> pathOfSpare(MPI_Comm comm, int spare, int activity);

}  // namespace ESR
