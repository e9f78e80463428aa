// When a chunk is worth copying ahead of the checkpoint (Kannan et al., "Optimizing Checkpoints
// Using NVM as Virtual Memory"). A wrong guess costs time only.
#pragma once

#include <utility>
#include "Chunk.hpp"
#include "ESR_Checkpoints.hpp"
#include "comm/Stopwatch.hpp"

namespace ESR {

class Schedule {
 public:
  explicit Schedule(PreCopy form) : form_(form) {}

  // Notes the writes that have come since the last call.
  void observe(Chunk& chunk) const {
    const unsigned writes = chunk.writes();
    if (std::exchange(chunk.writesSeen, writes) != writes) chunk.lastWrite = step_.seconds();
  }

  // Whether no further write to it is foreseen in this step.
  bool hasSettled(const Chunk& chunk) const {
    if (form_ != PreCopy::Predicted)
      return form_ == PreCopy::AtOnce || (form_ == PreCopy::Delayed && learned_);
    // Faults tell when a chunk is written, but their number depends on how often it is armed.
    return learned_ && (chunk.isGuarded()
                            ? step_.seconds() > chunk.lastWriteInLastStep
                            : chunk.writes() - chunk.writesAtCheckpoint >= chunk.writesInLastStep);
  }

  bool isPastThreshold() const { return form_ == PreCopy::AtOnce || step_.seconds() >= threshold_; }

  void noteCopy(std::size_t bytes, double seconds) {
    bytesCopied_ += static_cast<double>(bytes);
    secondsCopying_ += seconds;
  }

  // At the start of a checkpoint.
  void endStep() { interval_ = step_.seconds(); }
  void learn(Chunk& chunk) {
    observe(chunk);
    chunk.writesInLastStep = chunk.writes() - chunk.writesAtCheckpoint;
    chunk.writesAtCheckpoint = chunk.writes();
    chunk.lastWriteInLastStep = std::exchange(chunk.lastWrite, 0);
  }
  // At its end, with the bytes that the step had changed.
  void beginStep(std::size_t changedBytes) {
    constexpr double margin = 1.25;
    if (bytesCopied_ > 0)
      threshold_ =
          interval_ - margin * static_cast<double>(changedBytes) * secondsCopying_ / bytesCopied_;
    learned_ = true;
    step_ = {};
  }

 private:
  PreCopy form_;
  Stopwatch step_;
  bool learned_ = false;
  double interval_ = 0;
  double threshold_ = 0;
  double bytesCopied_ = 0;
  double secondsCopying_ = 0;
};

}  // namespace ESR
