#include "Hosts.hpp"

#include <algorithm>
#include <cstdlib>
#include <regex>
#include <sstream>

namespace ESR::Run {
namespace {

// Returns the slots that the host had.
int removeFromList(std::string& list, const std::string& host) {
  std::istringstream items(list);
  std::string others;
  int slots = 0;
  for (std::string item; std::getline(items, item, ',');) {
    const std::size_t colon = item.find(':');
    const std::string name = item.substr(0, colon);
    if (name == host || name.rfind(host + '.', 0) == 0) {
      slots += colon == std::string::npos
                   ? 1
                   : static_cast<int>(std::strtol(&item[colon + 1], nullptr, 10));
    } else {
      others += (others.empty() ? "" : ",") + item;
    }
  }
  list = others;
  return slots;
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

bool leaveOut(const LostHost& host, Options& options) {
  std::vector<std::string>& words = options.mpirunOptions;
  auto list = std::find_if(words.begin(), words.end(), [](const std::string& word) {
    return word == "-H" || word == "--host" || word == "-host";
  });
  int slots = 0;
  if (list != words.end()) ++list;
  if (list == words.end()) {
    words.insert(words.end(), {"--host", "!^" + host.name});
  } else if (list->rfind("!^", 0) == 0) {
    if ((',' + list->substr(2) + ',').find(',' + host.name + ',') != std::string::npos)
      return false;
    *list += "," + host.name;
  } else {
    slots = removeFromList(*list, host.name);
    if (slots == 0) return false;
  }
  options.ranks = std::max(1, options.ranks - (host.ranks > 0 ? host.ranks : slots));
  return true;
}

}  // namespace ESR::Run
