#include "Kill.hpp"

#include <charconv>
#include <csignal>
#include <optional>
#include <set>
#include <sstream>

#include "ESR_Errors.hpp"
#include "comm/Evidence.hpp"

namespace ESR {
namespace {

struct Killer final : Observer {
  void started(const Progress& progress) override { iterated(progress); }
  void iterated(const Progress& progress) override {
    if (iterations.count(progress.iteration) != 0) std::raise(SIGKILL);
    reached = progress.iteration;
  }
  void entered(Step step) override {
    // Ranks named for one iteration die together, even if the first cuts another's reduction short.
    const int next = reached + 1;
    const bool overtaken = step == Step::Revoke && iterations.count(next) != 0 &&
                           othersAt.count(next) != 0 && othersAt.count(reached) == 0;
    if (overtaken || steps.count(step) != 0) std::raise(SIGKILL);
  }

  std::set<int> iterations;
  std::set<Step> steps;
  std::set<int> othersAt;  // the iterations at which other ranks die
  int reached = -1;
};

std::optional<int> parseCount(const std::string& text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < 0) return std::nullopt;
  return value;
}

Step parseStep(const std::string& text) {
  std::string names;
  for (int index = 0; index <= static_cast<int>(Step::Finish); ++index) {
    const auto step = static_cast<Step>(index);
    if (text == nameOf(step)) return step;
    names += std::string(", ") + nameOf(step);
  }
  throw InvalidInput("--kill: '" + text + "' is neither an iteration nor one of" + names.substr(1));
}

}  // namespace

std::shared_ptr<Observer> makeKiller(const std::string& kills, int launchRank, int ranks) {
  auto killer = std::make_shared<Killer>();
  Killer others;
  std::istringstream list(kills);
  for (std::string item; std::getline(list, item, ',');) {
    const std::size_t at = item.find('@');
    const std::string who = item.substr(0, at);
    const std::optional<int> rank = who == "all" ? launchRank : parseCount(who);
    if (at == std::string::npos || !rank || *rank >= ranks) {
      throw InvalidInput("--kill: '" + item + "' is not RANK@WHEN with a rank from 0 to " +
                         std::to_string(ranks - 1) + ", or all");
    }
    Killer& victim = *rank == launchRank ? *killer : others;
    if (const std::optional<int> iteration = parseCount(item.substr(at + 1))) {
      victim.iterations.insert(*iteration);
      if (who == "all") others.iterations.insert(*iteration);
    } else {
      victim.steps.insert(parseStep(item.substr(at + 1)));
    }
  }
  killer->othersAt = others.iterations;
  return Evidence::isRestart() ? std::make_shared<Killer>() : killer;
}

}  // namespace ESR
