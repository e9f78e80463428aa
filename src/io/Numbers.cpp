#include "Numbers.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>

namespace ESR {

std::optional<double> parseReal(std::string_view text) {
  std::string plain(text);
  // Fortran writes the exponent of a double with D, and one of three digits with no letter.
  std::replace_if(plain.begin(), plain.end(), [](char c) { return c == 'd' || c == 'D'; }, 'e');
  if (const std::size_t sign = plain.size() - 4;
      plain.size() > 5 && (plain[sign] == '-' || plain[sign] == '+') && plain[sign - 1] != 'e' &&
      plain[sign - 1] != 'E' && plain.find('.') < sign) {
    plain.insert(sign, 1, 'e');
  }
  char* end = nullptr;
  const double value = std::strtod(plain.c_str(), &end);
  if (plain.empty() || end != plain.c_str() + plain.size() || !std::isfinite(value) ||
      plain.find_first_of("xX") != std::string::npos) {
    return std::nullopt;
  }
  return value;
}

}  // namespace ESR
