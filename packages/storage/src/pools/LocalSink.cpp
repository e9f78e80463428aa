#include "BackgroundWriter.hpp"
#include "comm/LifeSigns.hpp"
#include "remote/Window.hpp"
#include "storage/PoolSink.hpp"

namespace ESR {
namespace {

class LocalSink final : public PoolSink {
 public:
  LocalSink(PoolWriter pool, bool throughWindow)
      : pool_(std::move(pool)), worthAThread_(!throughWindow && !pool_->device().isFast()) {
    if (throughWindow) window_.emplace(MPI_COMM_SELF, 0, pool_->device().memory(), pool_->bytes());
  }

  bool write(const Record& record, const std::function<bool()>& goOn) override {
    if (record.owner && worthAThread_) {
      if (!background_) background_.emplace();
      submit([this, record] { pool_->write(record.key, record.pieces); });
      return true;
    }
    bool kept = true;
    settled(true);
    attempt([&] {
      if (window_) return writeThroughWindow(record);
      kept = pool_->write(record.key, record.pieces, goOn);
    });
    return kept;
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
  void writeThroughWindow(const Record& record) {
    const std::size_t offset = pool_->reserve(record.key, totalSize(record.pieces));
    LifeSigns::dieIfGivenUp();
    window_->post();
    window_->put(offset, record.pieces);
    window_->wait();
    pool_->publish(record.key, PoolFormat::checksumOf(record.pieces));
  }

  void attempt(const std::function<void()>& task) try {
    if (error_.empty()) task();
  } catch (const std::exception& error) {
    error_ = error.what();
  }

  void submit(const std::function<void()>& task) {
    background_ ? background_->add([this, task] { attempt(task); }) : attempt(task);
  }

  std::optional<PoolWriter> pool_;
  bool worthAThread_;
  std::optional<Window> window_;
  std::string error_;
  std::optional<BackgroundWriter> background_;  // last, so that it ends before what it uses
};

}  // namespace

std::unique_ptr<PoolSink> makeLocalSink(PoolWriter pool, bool throughWindow) {
  return std::make_unique<LocalSink>(std::move(pool), throughWindow);
}

}  // namespace ESR
