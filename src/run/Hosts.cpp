#include "Hosts.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <regex>
#include <sstream>
#include <utility>

namespace ESR::Run {
namespace {

bool sameHost(const std::string& a, const std::string& b) {
  return a == b || a.rfind(b + '.', 0) == 0 || b.rfind(a + '.', 0) == 0;
}

void append(std::string& list, const std::string& item) {
  list += (list.empty() ? "" : ",") + item;
}

// Returns the slots that the host had, with 0 for as many as it has cores.
std::optional<int> removeFromList(std::string& list, const std::string& host) {
  std::istringstream items(std::exchange(list, {}));
  std::optional<int> slots;
  for (std::string item; std::getline(items, item, ',');) {
    const std::size_t colon = item.find(':');
    if (!sameHost(item.substr(0, colon), host)) {
      append(list, item);
      continue;
    }
    const long count = colon == std::string::npos ? 1 : std::strtol(&item[colon + 1], nullptr, 10);
    slots = slots.value_or(0) + static_cast<int>(count);
  }
  return slots;
}

std::string listInFile(const std::string& path) {
  static const std::regex host(R"(^\s*([^\s#]+))");
  static const std::regex slots(R"(^[^#]*\s(?:slots|count|cpu)\s*=\s*(\d+))");
  std::vector<std::pair<std::string, int>> hosts;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::smatch match;
    if (!std::regex_search(line, match, host)) continue;
    const std::string name = match[1];
    const int count = std::regex_search(line, match, slots) ? std::stoi(match[1]) : 0;
    const auto earlier = std::find_if(hosts.begin(), hosts.end(),
                                      [&](const auto& each) { return each.first == name; });
    if (earlier == hosts.end()) {
      hosts.emplace_back(name, count);
    } else {
      earlier->second = std::max(earlier->second, 1) + std::max(count, 1);
    }
  }
  std::string list;
  for (const auto& [name, count] : hosts)
    append(list, name + ":" + (count > 0 ? std::to_string(count) : "*"));
  return list;
}

// Takes the first of these options out of `words`, and returns its value.
std::optional<std::string> takeOption(std::vector<std::string>& words,
                                      const std::vector<std::string>& names) {
  const auto option = std::find_first_of(words.begin(), words.end(), names.begin(), names.end());
  if (words.end() - option < 2) return std::nullopt;
  std::string value = option[1];
  words.erase(option, option + 2);
  return value;
}

}  // namespace

std::vector<std::string> hostsReportedLost(const std::string& errors) {
  static const std::regex report(R"(Remote daemon: \S+ on node (\S+))");
  std::vector<std::string> hosts;
  for (std::sregex_iterator match(errors.begin(), errors.end(), report);
       match != std::sregex_iterator(); ++match) {
    if (std::find(hosts.begin(), hosts.end(), (*match)[1]) == hosts.end())
      hosts.push_back((*match)[1]);
  }
  return hosts;
}

bool leaveOut(const std::string& lost, const RanksByHost& seen, Options& options) {
  std::vector<std::string> words = options.mpirunOptions;
  std::string list;
  while (const auto given = takeOption(words, {"-H", "--host", "-host"})) append(list, *given);
  const auto path = takeOption(words, {"--hostfile", "-hostfile", "--machinefile", "-machinefile"});
  if (list.empty() && path) {
    list = listInFile(*path);
  } else if (list.empty()) {
    for (const auto& [name, ranks] : seen) append(list, name + ":" + std::to_string(ranks));
  }
  std::optional<int> ranks = removeFromList(list, lost);
  if (!ranks || list.empty()) return false;
  for (const auto& [name, count] : seen) {
    if (sameHost(name, lost)) ranks = count;
  }
  words.insert(words.end(), {"-H", list});
  options.mpirunOptions = words;
  options.ranks = std::max(1, options.ranks - *ranks);
  return true;
}

}  // namespace ESR::Run
