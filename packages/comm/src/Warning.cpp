#include "comm/Warning.hpp"

#include <iostream>
#include <mutex>
#include <set>

namespace ESR {

void warnOnce(bool leader, const std::string& text) {
  static std::mutex mutex;
  static std::set<std::string> heard;
  const std::lock_guard lock(mutex);
  if (heard.insert(text).second && leader) std::cerr << "ESR: warning: " + text + "\n";
}

}  // namespace ESR
