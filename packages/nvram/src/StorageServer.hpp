// What a storage rank does: it holds the compute ranks' pools.
#pragma once

#include <memory>

#include "ESR_Job.hpp"

namespace ESR {

Job::Service makeStorageServer();

}  // namespace ESR
