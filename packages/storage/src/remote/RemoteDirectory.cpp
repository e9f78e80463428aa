#include <deque>

#include "ESR_Errors.hpp"
#include "StorageProtocol.hpp"
#include "Window.hpp"
#include "comm/Mpi.hpp"
#include "comm/Wire.hpp"

namespace ESR {
namespace {

// One order on its way, and its answer. Receives match in the order posted, so several may be open.
class PendingOrder {
 public:
  PendingOrder(MPI_Comm comm, int server, const Order& order,
               const std::vector<ByteSpan>& pieces = {},
               std::shared_ptr<const void> owner = nullptr)
      : server_(server), order_(pack(order)), owner_(std::move(owner)), requests_(comm) {
    requests_.send(order_.data(), order_.size(), server, Tag::Order);
    for (const ByteSpan& piece : pieces)
      requests_.send(piece.data, piece.size, server, Tag::OrderBody);
    expectAnswer();
  }

  void expectAnswer() { requests_.receive(&answer, sizeof(answer), server_, Tag::Answer); }

  // Orders must be finished in the order that they were begun.
  bool finish(bool wait) {
    if (!wait && !requests_.test()) return false;
    requests_.wait();
    body.resize(answer.bodySize);
    requests_.receive(body.data(), body.size(), server_, Tag::AnswerBody);
    requests_.wait();
    return true;
  }

  std::string error() const {
    return answer.failed != 0 ? std::string(reinterpret_cast<const char*>(body.data()), body.size())
                              : "";
  }

  Answer answer;
  Bytes body;

 private:
  int server_;
  Bytes order_;
  std::shared_ptr<const void> owner_;
  Requests requests_;
};

class RemoteSink final : public PoolSink {
 public:
  RemoteSink(MPI_Comm comm, int server, Order about)
      : comm_(comm), server_(server), about_(std::move(about)) {
    if (about_.location.oneSided) window_.emplace(comm, server, nullptr, 0);
  }

  bool write(const Record& record, const std::function<bool()>& /*goOn*/) override try {
    if (!error_.empty()) return true;
    Order order = orderTo(Order::Kind::Write, record.key);
    for (const ByteSpan& piece : record.pieces) order.pieceSizes.push_back(piece.size);
    order.checksum = PoolFormat::checksumOf(record.pieces);
    if (!window_) {
      pending_.emplace_back(comm_, server_, order, record.pieces, record.owner);
      if (!record.owner) settled(true);
      return true;
    }
    settled(true);
    PendingOrder& pending = pending_.emplace_back(comm_, server_, order);
    pending.finish(true);
    if (pending.answer.failed == 0) window_->put(pending.answer.offset, record.pieces);
    // This rank goes on while the storage rank persists.
    pending.expectAnswer();
    return true;
  } catch (const ProcessFailure&) {
    pending_.clear();  // MPI must not read the pieces any more.
    throw;
  }

  void erase(const ShardKey& key) override {
    if (error_.empty()) pending_.emplace_back(comm_, server_, orderTo(Order::Kind::Erase, key));
  }

  bool settled(bool wait) override {
    for (; !pending_.empty() && pending_.front().finish(wait); pending_.pop_front()) {
      if (error_.empty()) error_ = pending_.front().error();
    }
    return pending_.empty();
  }

  void close() override {
    settled(true);
    pending_.emplace_back(comm_, server_, orderTo(Order::Kind::Close, {}));
    if (window_) window_->free();
    settled(true);
  }

  std::string error() const override { return error_; }

 private:
  Order orderTo(Order::Kind kind, const ShardKey& key) const {
    Order order = about_;
    order.kind = kind;
    order.key = key;
    return order;
  }

  MPI_Comm comm_;
  int server_;
  Order about_;
  std::optional<Window> window_;
  std::deque<PendingOrder> pending_;
  std::string error_;
};

// Nothing if the order has failed, or a spare has died. A PendingOrder would revoke then, and cut
// off the other spares.
std::optional<Bytes> askRank(MPI_Comm comm, int rank, const Order& order, bool isSpare) try {
  const auto receive = [&](void* data, std::size_t size, Tag tag) {
    forEachPart(size, [&](std::size_t offset, int count) {
      checkMpi(MPI_Recv(static_cast<std::byte*>(data) + offset, count, MPI_BYTE, rank,
                        static_cast<int>(tag), comm, MPI_STATUS_IGNORE));
    });
  };
  const Bytes packed = pack(order);
  checkMpi(MPI_Send(packed.data(), static_cast<int>(packed.size()), MPI_BYTE, rank,
                    static_cast<int>(Tag::Order), comm));
  Answer answer;
  receive(&answer, sizeof(answer), Tag::Answer);
  Bytes body(answer.bodySize);
  receive(body.data(), body.size(), Tag::AnswerBody);
  if (answer.failed != 0) return std::nullopt;
  return body;
} catch (const ProcessFailure&) {
  if (!isSpare) throw;
  return std::nullopt;
}

// Used only while none of its sinks has orders open.
class RemoteDirectory final : public PoolDirectory {
 public:
  RemoteDirectory(MPI_Comm comm, int server, Location location, bool isSpare)
      : PoolDirectory(std::move(location)), comm_(comm), server_(server), isSpare_(isSpare) {}

  std::unique_ptr<PoolSink> create(const PoolName& name, const PoolPlan& plan) override {
    Order order = orderTo(Order::Kind::Create, name);
    order.plan = plan;
    PendingOrder pending(comm_, server_, order);
    pending.finish(true);
    if (pending.answer.failed != 0) throw std::runtime_error(pending.error());
    return std::make_unique<RemoteSink>(comm_, server_, order);
  }

  std::vector<PoolListing> list(Scrutiny scrutiny) override {
    Order order = orderTo(Order::Kind::List, {});
    order.scrutiny = scrutiny;
    const std::optional<Bytes> body = ask(order);
    return body ? unpack<std::vector<PoolListing>>(spanOf(*body)) : std::vector<PoolListing>();
  }

  std::optional<Bytes> read(const PoolName& name, const ShardKey& key) override {
    Order order = orderTo(Order::Kind::Read, name);
    order.key = key;
    return ask(order);
  }

  void remove(const Removal& removal) override {
    Order order = orderTo(Order::Kind::Remove, {});
    order.removal = removal;
    ask(order);
  }

 private:
  Order orderTo(Order::Kind kind, const PoolName& name) const { return {kind, location_, name}; }

  std::optional<Bytes> ask(const Order& order) const {
    return askRank(comm_, server_, order, isSpare_);
  }

  MPI_Comm comm_;
  int server_;
  bool isSpare_;
};

}  // namespace

std::unique_ptr<PoolDirectory> makeRemoteDirectory(MPI_Comm comm, int server, Location location,
                                                   bool isSpare) {
  return std::make_unique<RemoteDirectory>(comm, server, std::move(location), isSpare);
}

std::optional<std::string> pathOfSpare(MPI_Comm comm, int spare, int activity) {
  Order order;
  order.kind = Order::Kind::TellDirectory;
  order.activity = activity;
  const std::optional<Bytes> body = askRank(comm, spare, order, true);
  return body ? std::optional(unpack<std::string>(spanOf(*body))) : std::nullopt;
}

}  // namespace ESR
