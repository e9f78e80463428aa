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

struct ListedHost {
  std::string name;
  int slots;  // 0 for as many as it has cores
};
using HostList = std::vector<ListedHost>;

void add(HostList& list, const std::string& name, int slots) {
  const auto earlier = std::find_if(list.begin(), list.end(),
                                    [&](const ListedHost& each) { return each.name == name; });
  if (earlier == list.end()) {
    list.push_back({name, slots});
  } else {
    earlier->slots = std::max(earlier->slots, 1) + std::max(slots, 1);
  }
}

void addFromOption(HostList& list, const std::string& text) {
  std::istringstream items(text);
  for (std::string item; std::getline(items, item, ',');) {
    const std::size_t colon = item.find(':');
    const long slots = colon == std::string::npos ? 1 : std::strtol(&item[colon + 1], nullptr, 10);
    add(list, item.substr(0, colon), static_cast<int>(slots));
  }
}

void addFromFile(HostList& list, const std::string& path) {
  static const std::regex host(R"(^\s*([^\s#]+))");
  static const std::regex slots(R"(^[^#]*\s(?:slots|count|cpu)\s*=\s*(\d+))");
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::smatch match;
    if (!std::regex_search(line, match, host)) continue;
    const std::string name = match[1];
    add(list, name, std::regex_search(line, match, slots) ? std::stoi(match[1]) : 0);
  }
}

std::string asOption(const HostList& list) {
  std::string text;
  for (const auto& [name, slots] : list)
    text += (text.empty() ? "" : ",") + name + ":" + (slots > 0 ? std::to_string(slots) : "*");
  return text;
}

int ranksOn(const std::string& host, const RanksByHost& seen) {
  int ranks = 0;
  for (const auto& [name, count] : seen) ranks += sameHost(name, host) ? count : 0;
  return ranks;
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

bool leaveOut(const std::string& lost, RanksByHost& seen, Options& options) {
  std::vector<std::string> words = options.mpirunOptions;
  HostList list;
  while (const auto given = takeOption(words, {"-H", "--host", "-host"}))
    addFromOption(list, *given);
  const auto path = takeOption(words, {"--hostfile", "-hostfile", "--machinefile", "-machinefile"});
  if (list.empty() && path) addFromFile(list, *path);
  const bool allocated = list.empty();
  if (allocated) {
    for (const auto& [name, ranks] : seen) add(list, name, ranks);
  }
  // Otherwise a host that seems to have had no rank may have been slow, or have another name.
  int ranksSeen = 0;
  for (const ListedHost& host : list) ranksSeen += ranksOn(host.name, seen);
  const bool allSeen = ranksSeen == options.ranks;

  const auto isLost = [&](const ListedHost& host) { return sameHost(host.name, lost); };
  const auto listed = std::find_if(list.begin(), list.end(), isLost);
  if (listed == list.end() && !(allocated && allSeen)) return false;
  int missing = ranksOn(lost, seen);
  if (missing == 0 && !allSeen) missing = listed->slots;
  list.erase(std::remove_if(list.begin(), list.end(), isLost), list.end());
  if (list.empty()) return false;
  for (const auto& [name, slots] : list) {
    if (!allSeen || missing == 0 || ranksOn(name, seen) > 0) continue;
    missing -= seen[name] = slots > 0 ? std::min(slots, missing) : missing;
  }
  // Left to itself, mpirun fills the slots in turn, and so tells which hosts had no rank.
  if (!allSeen && options.threads <= 1 &&
      !options.mentions({"map-by", "N", "npernode", "pernode", "npersocket", "rankfile"})) {
    long long slots = 0;
    for (const ListedHost& host : list) slots += host.slots;
    missing = static_cast<int>(std::clamp<long long>(options.ranks - slots, 0, missing));
  }
  words.insert(words.end(), {"-H", asOption(list)});
  options.mpirunOptions = words;
  options.ranks = std::max(1, options.ranks - missing);
  return true;
}

}  // namespace ESR::Run
