// `esr inspect`.
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace ESR {

// Changes no file, and needs no MPI. Returns the exit status.
int runInspect(const std::vector<std::string>& directories, std::ostream& out);

}  // namespace ESR
