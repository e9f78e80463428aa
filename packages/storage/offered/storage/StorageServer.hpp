// What a storage rank does: it holds the compute ranks' pools. A waiting spare does it too, as its
// node may have pools from a job that drafted it.
#pragma once

#include <string>

#include "ESR_Job.hpp"

namespace ESR {

// Where this rank would keep the pools of one of the Job's activities. Empty if it does not know.
using DirectoryFor = std::function<std::string(int activity)>;

Job::Service makeStorageServer(DirectoryFor directoryFor = {});

}  // namespace ESR
