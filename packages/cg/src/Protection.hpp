// The copies that a solve makes, wherever its settings put them.
#pragma once

#include "Persistence.hpp"

namespace ESR {

// The methods are collective.
class Protection {
 public:
  Protection(Job& job, const Settings& settings);

  // Makes the stand's copies. They count from the store's next commit.
  void protect(Stand& stand, bool atStart);

  std::optional<Persistence> pools;  // under the NVRAM policies
  Store store;
};

}  // namespace ESR
