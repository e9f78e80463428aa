// mpirun with the flags that fault tolerance needs, and an exit status that can be trusted.
#include <iostream>
#include <stdexcept>

#include "ExitStatus.hpp"
#include "run/Launch.hpp"

int main(int argc, char** argv) try {
  const ESR::Run::Options options = ESR::Run::parseOptions({argv + 1, argv + argc});
  if (options.help) {
    std::cout << ESR::Run::usage;
    return 0;
  }
  for (int restart = 0;; ++restart) {
    const ESR::Run::Verdict verdict = ESR::Run::launch(options, restart);
    if (!verdict.explanation.empty()) std::cerr << "esr-run: " << verdict.explanation << '\n';
    if (!verdict.worthRestarting || restart == options.restarts) return verdict.status;
    std::cerr << "esr-run: restart " << restart + 1 << " of " << options.restarts << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "esr-run: " << error.what() << '\n';
  return ESR::ExitStatus::badInput;
}
