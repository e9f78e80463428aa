// `esr parameters`, which writes doc/parameters.md.
#pragma once

#include <iosfwd>

namespace ESR {

int runParameters(std::ostream& out);

}  // namespace ESR
