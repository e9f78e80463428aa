// mpirun with the flags that fault tolerance needs, and an exit status that can be trusted.
#include <iostream>
#include <stdexcept>

#include "ExitStatus.hpp"
#include "run/Launch.hpp"

namespace {

bool leaveOutLostHosts(const ESR::Run::Verdict& verdict, ESR::Run::Options& options) {
  bool any = false;
  ESR::Run::RanksByHost seen = verdict.hosts;
  for (const std::string& host : verdict.lostHosts) {
    if (!ESR::Run::leaveOut(host, seen, options)) continue;
    std::cerr << "esr-run: going on without " << host << ", on " << options.ranks << " ranks\n";
    any = true;
  }
  return any;
}

}  // namespace

int main(int argc, char** argv) try {
  ESR::Run::Options options = ESR::Run::parseOptions({argv + 1, argv + argc});
  if (options.help) {
    std::cout << ESR::Run::usage;
    return 0;
  }
  for (int restart = 0;;) {
    const ESR::Run::Verdict verdict = ESR::Run::launch(options, restart);
    if (!verdict.explanation.empty()) std::cerr << "esr-run: " << verdict.explanation << '\n';
    options.afterFrozenRanks = options.afterFrozenRanks || verdict.leftFrozenRanks;
    const bool again = verdict.worthRestarting && restart < options.restarts;
    // A host that is listed by its address is named so only when a restart cannot reach it.
    const bool falseStart = restart > 0 && !verdict.began;
    if (!again && !falseStart) return verdict.status;
    if (!leaveOutLostHosts(verdict, options) && !again) return ESR::ExitStatus::unrecoverable;
    if (again) std::cerr << "esr-run: restart " << ++restart << " of " << options.restarts << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "esr-run: " << error.what() << '\n';
  return ESR::ExitStatus::badInput;
}
