#pragma once

#include <string>

namespace ESR {

// Call on all ranks. The leader prints, unless this process has heard the same warning before.
void warnOnce(bool leader, const std::string& text);

}  // namespace ESR
