// Generations as the versions of a VersionWriter.
#pragma once

#include "solver/Records.hpp"
#include "solver/SolveState.hpp"
#include "storage/VersionWriter.hpp"

namespace ESR::ESR_INSTANCE {

// The solve must outlive it.
class PoolPolicy : public Policy {
 public:
  PoolPolicy(const SolveState& solve, std::shared_ptr<VersionWriter> writer);

  // Adds the room that its records need.
  virtual void reserve(PoolPlan& plan) const;
  // Once the pools are open.
  virtual void adopt(State& /*state*/) {}

  void anticipate(int iteration, const Columns& input) override;
  void begin(const Generation& generation, bool productFollows) override;
  bool poll(bool wait) override;
  void confirm() override { writer_->confirm(); }
  void close() override;
  bool hasFailed() const override { return !writer_->error().empty(); }
  std::size_t persistentBytes() const override { return writer_->pools.bytes(); }

 protected:
  Record markerFor(const Scalars& scalars) const;

  const System& system_;
  std::shared_ptr<VersionWriter> writer_;
  Description description_;
  Record rows_;

 private:
  std::shared_ptr<OwnedColumns> anticipated_;
  long long nextSnapshot_;
  bool warned_ = false;
};

// Consistency = Invariant: the vectors live in a ring of slots in the pool, and as a rule are not
// flushed (Yang et al., "Algorithm-Directed Crash Consistence in Non-Volatile Memory for HPC"). A
// generation is a slot that is left alone, and one small record that says which. Whoever reads it
// must test it.
std::unique_ptr<PoolPolicy> makeInvariantPolicy(const SolveState& solve,
                                                std::shared_ptr<VersionWriter> writer);

}  // namespace ESR::ESR_INSTANCE
