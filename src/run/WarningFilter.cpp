#include "WarningFilter.hpp"

#include <algorithm>
#include <utility>

namespace ESR::Run {
namespace {

// Open MPI counts the ranks that repeat a warning, in lines of their own.
void dropCountsOfRepeats(std::string& text) {
  constexpr std::string_view end = " help message help-mpi-ft.txt / module:untested:failundef\n";
  for (std::size_t at = text.find(end); at != std::string::npos; at = text.find(end)) {
    const std::size_t start = text.rfind('\n', at) + 1;
    text.erase(start, at + end.size() - start);
  }
}

}  // namespace

std::string WarningFilter::feed(std::string_view piece) {
  static const std::string rule = std::string(74, '-') + '\n';
  static const std::string start = rule + "WARNING: The selected 'io' module ";
  std::string text = std::exchange(held_, {}).append(piece);
  dropCountsOfRepeats(text);
  for (std::size_t at = text.find(start); at != std::string::npos; at = text.find(start, at)) {
    const std::size_t end = text.find(rule, at + start.size());
    if (end == std::string::npos) held_ = text.substr(at);
    text.erase(at, end == std::string::npos ? end : end + rule.size() - at);
    expectsZero_ = expectsZero_ || end != std::string::npos;
  }
  // The end of the warning's C string often follows it.
  if (const std::size_t zero = text.find('\0'); expectsZero_ && zero != std::string::npos) {
    text.erase(zero, 1);
    expectsZero_ = false;
  }
  for (std::size_t size = std::min(start.size(), text.size()); size > 0 && held_.empty(); --size) {
    if (text.compare(text.size() - size, size, start, 0, size) != 0) continue;
    held_ = text.substr(text.size() - size);
    text.resize(text.size() - size);
  }
  return text;
}

std::string WarningFilter::takeRest() {
  return std::exchange(held_, {});
}

}  // namespace ESR::Run
