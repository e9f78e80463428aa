// Numbers as people and programs write them.
#pragma once

#include <optional>
#include <string_view>

namespace ESR {

// Nothing unless all of the text is one finite decimal number, in C's or Fortran's spelling.
std::optional<double> parseReal(std::string_view text);

}  // namespace ESR
