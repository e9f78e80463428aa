#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "remote/Window.hpp"
#include "storage/PoolSink.hpp"

namespace ESR {
namespace {

// Runs tasks in their order on a thread of its own.
class Background {
 public:
  Background() : thread_([this] { work(); }) {}
  // Lets the task in progress end, and drops the others.
  ~Background() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    changed_.notify_all();
    thread_.join();
  }
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;

  void add(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    changed_.notify_all();
  }

  // What finished tasks hold is let go here, on the caller's thread.
  bool idle(bool wait) {
    std::unique_lock lock(mutex_);
    if (wait) changed_.wait(lock, [&] { return done_ == tasks_.size(); });
    for (; done_ > 0; --done_) tasks_.pop_front();
    return tasks_.empty();
  }

 private:
  void work() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return closing_ || done_ < tasks_.size(); });
      if (closing_) return;
      const std::function<void()>& task = tasks_[done_];
      lock.unlock();
      task();
      lock.lock();
      ++done_;
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  std::size_t done_ = 0;
  bool closing_ = false;
  std::thread thread_;
};

class LocalSink final : public PoolSink {
 public:
  LocalSink(PoolWriter pool, bool throughWindow) : pool_(std::move(pool)) {
    if (throughWindow) {
      window_.emplace(MPI_COMM_SELF, 0, pool_->device().memory(), pool_->bytes());
    } else if (!pool_->device().isFast()) {
      background_.emplace();
    }
  }

  void write(const ShardKey& key, std::vector<ByteSpan> pieces,
             std::shared_ptr<const void> owner) override {
    submit([this, key, pieces = std::move(pieces), owner = std::move(owner)] {
      if (!window_) return pool_->write(key, pieces);
      const std::size_t offset = pool_->reserve(key, totalSize(pieces));
      window_->post();
      window_->put(offset, pieces);
      window_->wait();
      pool_->publish(key, PoolFormat::checksumOf(pieces));
    });
  }

  void erase(const ShardKey& key) override {
    submit([this, key] { pool_->erase(key); });
  }

  std::byte* place(const ShardKey& key, std::size_t size) override {
    settled(true);
    return pool_->device().memory() != nullptr ? pool_->place(key, size) : nullptr;
  }

  void flush(const ShardKey& key) override {
    submit([this, key] { pool_->flush(key); });
  }

  bool settled(bool wait) override { return !background_ || background_->idle(wait); }

  void close() override {
    settled(true);
    if (window_) window_->free();
    pool_.reset();
  }

  std::string error() const override { return error_; }

 private:
  void submit(std::function<void()> task) {
    auto guarded = [this, task = std::move(task)] {
      try {
        if (error_.empty()) task();
      } catch (const std::exception& error) {
        error_ = error.what();
      }
    };
    background_ ? background_->add(std::move(guarded)) : guarded();
  }

  std::optional<PoolWriter> pool_;
  std::optional<Window> window_;
  std::string error_;
  std::optional<Background> background_;  // last, so that it ends before what it uses
};

}  // namespace

std::unique_ptr<PoolSink> makeLocalSink(PoolWriter pool, bool throughWindow) {
  return std::make_unique<LocalSink>(std::move(pool), throughWindow);
}

}  // namespace ESR
