#include "Measurements.hpp"

#include <malloc.h>

#include <utility>
#include "comm/Bulk.hpp"

namespace ESR {

void StepClock::endStep() {
  if (step_) seconds[*std::exchange(step_, std::nullopt)] += stopwatch_.seconds();
  stopwatch_ = {};
}

void StepClock::entered(Step step) {
  endStep();
  if (step >= Step::Revoke && step <= Step::Commit) step_ = step;
}

void StepClock::recovered(const Progress& /*progress*/, const Recovery& /*recovery*/) {
  endStep();
}

HeapWatch::HeapWatch()
    : thread_([this] {
        while (watching_) {
          const struct mallinfo2 heap = mallinfo2();
          peak_ = std::max(peak_.load(), static_cast<long long>(heap.uordblks + heap.hblkhd +
                                                                bulkBytesResident()));
          std::this_thread::sleep_for(std::chrono::microseconds(500));
        }
      }) {}

HeapWatch::~HeapWatch() {
  watching_ = false;
  thread_.join();
}

}  // namespace ESR
