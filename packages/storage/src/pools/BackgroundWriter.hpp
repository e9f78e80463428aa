// The thread on which pools are written while the application goes on. It makes no MPI call.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace ESR {

class BackgroundWriter {
 public:
  // With no task waiting, it calls `findWork` every so often, and again at once if that says that
  // it has done some.
  explicit BackgroundWriter(std::function<bool()> findWork = {})
      : findWork_(std::move(findWork)), thread_([this] { work(); }) {}
  // Lets the task in progress end, and drops the others.
  ~BackgroundWriter() {
    change([&] { closing_ = true; });
    thread_.join();
  }
  BackgroundWriter(const BackgroundWriter&) = delete;
  BackgroundWriter& operator=(const BackgroundWriter&) = delete;

  // Tasks run in their order.
  void add(std::function<void()> task) {
    change([&] { tasks_.push_back(std::move(task)); });
  }

  // Whether all tasks have run. What they hold is let go here, on the caller's thread.
  bool idle(bool wait) {
    std::unique_lock lock(mutex_);
    if (wait) changed_.wait(lock, [&] { return done_ == tasks_.size(); });
    for (; done_ > 0; --done_) tasks_.pop_front();
    return tasks_.empty();
  }

  // The thread rests for as long as the result lives.
  std::shared_ptr<void> pause() {
    std::unique_lock lock(mutex_);
    ++pauses_;
    changed_.wait(lock, [&] { return !busy_; });
    return {nullptr, [this](void* /*nothing*/) { change([&] { --pauses_; }); }};
  }

 private:
  template <class Change>
  void change(Change apply) {
    const std::lock_guard lock(mutex_);
    apply();
    changed_.notify_all();
  }

  void work() {
    for (std::unique_lock lock(mutex_); !closing_;) {
      const std::function<void()>* task = done_ < tasks_.size() ? &tasks_[done_] : nullptr;
      if (pauses_ > 0 || (task == nullptr && !findWork_)) {
        changed_.wait(lock);
        continue;
      }
      busy_ = true;
      lock.unlock();
      if (task != nullptr) (*task)();
      const bool worked = task != nullptr || findWork_();
      lock.lock();
      busy_ = false;
      if (task != nullptr) ++done_;
      changed_.notify_all();
      if (!worked) changed_.wait_for(lock, std::chrono::milliseconds(2));
    }
  }

  std::function<bool()> findWork_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  std::size_t done_ = 0;
  int pauses_ = 0;
  bool busy_ = false;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace ESR
