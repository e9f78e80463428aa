// Belos' Verbosity, printed by the lowest living rank. Belos' own output manager prints on world
// rank 0 alone, and so falls silent when that dies.
#pragma once

#include "ESR_Observer.hpp"
#include "Parameters.hpp"

namespace ESR {

class BelosOutput final : public Observer {
 public:
  explicit BelosOutput(OutputSettings settings) : settings_(std::move(settings)) {}

  void started(const Progress& progress) override { iterated(progress); }
  void iterated(const Progress& progress) override;
  void recovered(const Progress& progress, const Recovery& recovery) override;
  void finished(const Progress& progress) override;

 private:
  bool wants(const Progress& progress, int messageTypes) const;

  OutputSettings settings_;
};

}  // namespace ESR
