#pragma once

#include "Options.hpp"
#include "Tally.hpp"

namespace ESR::Run {

// Runs mpirun once, watches the job, and ends it if it hangs.
Verdict launch(const Options& options, int restart);

}  // namespace ESR::Run
