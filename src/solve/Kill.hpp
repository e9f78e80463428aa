// --kill: a rank sends itself SIGKILL and tells nobody.
#pragma once

#include <memory>
#include <string>

#include "ESR_Observer.hpp"

namespace ESR {

// `kills` is RANK@WHEN[,...]. Throws InvalidInput. Nothing is killed in a restarted job.
std::shared_ptr<Observer> makeKiller(const std::string& kills, int launchRank, int ranks);

}  // namespace ESR
