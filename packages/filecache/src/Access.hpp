// Who may use a cache at a time: any number of ranks that read and write, or one that has paused
// it.
#pragma once

#include "nodes/Nodes.hpp"

namespace ESR::Cache {

// While this lives, no pause is granted. So a write-back never meets half of a write.
class Turn {
 public:
  explicit Turn(const Nodes& nodes) : isInside_(nodes.isInside()) {
    const std::atomic<std::uint64_t>& pausedBy = nodes.state().pausedBy;
    for (isInside_ = true; pausedBy != 0; isInside_ = true) {
      isInside_ = false;
      nodes.await([&] { return pausedBy == 0; });
    }
  }
  ~Turn() { isInside_ = false; }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  std::atomic<bool>& isInside_;
};

// While this lives, no other rank reads or writes. Node 0 decides between ranks that want one.
class Pause {
 public:
  explicit Pause(Nodes& nodes) : nodes_(nodes) {
    try {
      take(0, 1);
      take(1, nodes.count());
    } catch (...) {
      resume();
      throw;
    }
  }
  ~Pause() { resume(); }
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;

 private:
  Order order(Task task) const { return {task, {}, static_cast<std::uint64_t>(nodes_.rank())}; }

  void take(int first, int last) {
    nodes_.await([&] {
      const std::vector<Errand> asked = nodes_.askEach(order(Task::Pause), first, last);
      return std::all_of(asked.begin(), asked.end(),
                         [](const Errand& errand) { return errand.answer.granted; });
    });
  }

  // It fails only after a death, which those who wait notice by themselves.
  void resume() noexcept try {
    nodes_.askEach(order(Task::Resume), 1);
    nodes_.askEach(order(Task::Resume), 0, 1);
  } catch (const std::exception&) {
    return;
  }

  Nodes& nodes_;
};

}  // namespace ESR::Cache
