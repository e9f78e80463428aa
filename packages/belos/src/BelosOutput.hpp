// Belos' Verbosity, printed by the lowest living rank. Belos' own output manager prints on world
// rank 0 alone, and so falls silent when that dies.
#pragma once

#include "ESR_Observer.hpp"
#include "belos/Parameters.hpp"
#include "belos/Solvers.hpp"

namespace ESR::ESR_INSTANCE {

class BelosOutput final : public Observer {
 public:
  BelosOutput(const SolverKind& kind, OutputSettings settings, const Stopping& stopping)
      : kind_(kind), settings_(std::move(settings)), stopping_(stopping) {}

  void started(const Progress& progress) override;
  void iterated(const Progress& progress) override;
  void recovered(const Progress& progress, const Recovery& recovery) override;
  void corrupted(const Progress& progress) override;
  void finished(const Progress& progress) override;

 private:
  bool wants(const Progress& progress, int messageTypes) const;
  bool isDue(const Progress& progress) const;
  void print(const Progress& progress) const;

  const SolverKind& kind_;
  OutputSettings settings_;
  Stopping stopping_;
};

// Under Belos::TimingDetails, the leader's own timers. A summary over all ranks could meet a
// failure after the solve has ended.
void printTimers(const OutputSettings& settings, bool leader);

}  // namespace ESR::ESR_INSTANCE
