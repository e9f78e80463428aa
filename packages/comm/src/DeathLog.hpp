// The line that tells the user of each recovery.
#pragma once

#include <string>

#include "comm/Communicators.hpp"

namespace ESR {

class DeathLog {
 public:
  // Collective over all the living, after a shrink.
  void update(const Communicators& job);
  // Call on all working ranks. Says nothing unless ranks have died since the last call.
  void print(const Communicators& job, const std::string& consequence);

 private:
  std::size_t printed_ = 0;   // of Roster::lost
  std::vector<int> signals_;  // of the rest; 0 where unknown
};

}  // namespace ESR
