#include <numeric>
#include <utility>

#include "ESR_Checkpoints.hpp"
#include "StorageProtocol.hpp"
#include "Window.hpp"
#include "comm/Mpi.hpp"
#include "comm/Wire.hpp"
#include "storage/Directories.hpp"

namespace ESR {
namespace {

class StorageServer {
 public:
  explicit StorageServer(DirectoryFor directoryFor) : directoryFor_(std::move(directoryFor)) {}

  // Returns whether there was an order.
  bool serveOne(MPI_Comm comm) {
    // After a failure nobody writes to the old pools again.
    if (std::exchange(comm_, comm) != comm) pools_.clear();
    int arrived = 0;
    MPI_Status status;
    checkMpi(MPI_Iprobe(MPI_ANY_SOURCE, static_cast<int>(Tag::Order), comm, &arrived, &status));
    if (arrived == 0) return false;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    client_ = status.MPI_SOURCE;
    const auto order =
        unpack<Order>(spanOf(receive({static_cast<std::uint64_t>(size)}, Tag::Order)));

    const bool done = attempt([&] { return carryOut(order); });
    if (done && order.kind == Order::Kind::Create && order.location.oneSided) {
      OpenPool& pool = pools_.at(PoolDirectory(order.location).pathOf(order.name));
      pool.window.emplace(comm, client_, pool.writer.device().memory(), pool.writer.bytes());
    }
    return true;
  }

 private:
  struct OpenPool {
    PoolWriter writer;
    std::optional<Window> window;
  };

  // Answers with the step's result or its error.
  bool attempt(const std::function<Bytes()>& step) {
    Answer answer;
    Bytes body;
    try {
      body = step();
    } catch (const ProcessFailure&) {
      throw;
    } catch (const std::exception& error) {
      const auto* text = reinterpret_cast<const std::byte*>(error.what());
      body.assign(text, text + std::strlen(error.what()));
      answer.failed = 1;
    }
    answer.bodySize = body.size();
    answer.offset = offset_;
    Requests requests(comm_);
    requests.send(&answer, sizeof(answer), client_, Tag::Answer);
    requests.send(body.data(), body.size(), client_, Tag::AnswerBody);
    requests.wait();
    return answer.failed == 0;
  }

  Bytes carryOut(const Order& order) {
    PoolDirectory directory(order.location);
    const std::string name = directory.pathOf(order.name);
    switch (order.kind) {
      case Order::Kind::Create:
        pools_.emplace(name, OpenPool{directory.createPool(order.name, order.plan), {}});
        break;
      case Order::Kind::Write:
        write(order, pools_.at(name));
        break;
      case Order::Kind::Erase:
        pools_.at(name).writer.erase(order.key);
        break;
      case Order::Kind::Close:
        if (pools_.at(name).window) pools_.at(name).window->free();
        pools_.erase(name);
        break;
      case Order::Kind::List:
        return pack(directory.list(order.scrutiny));
      case Order::Kind::Read:
        if (std::optional<Bytes> bytes = directory.read(order.name, order.key))
          return std::move(*bytes);
        throw std::runtime_error("the record is damaged");
      case Order::Kind::Remove:
        directory.remove(order.removal);
        break;
      case Order::Kind::TellDirectory:
        return pack<std::string>(directoryFor_ ? absoluteDirectory(directoryFor_(order.activity))
                                               : "");
    }
    return {};
  }

  // The checksum is the compute rank's, so it covers the way here too.
  void write(const Order& order, OpenPool& pool) {
    if (!pool.window) {
      const Bytes bytes = receive(order.pieceSizes, Tag::OrderBody);
      pool.writer.device().write(pool.writer.reserve(order.key, bytes.size()), spanOf(bytes));
    } else {
      const bool placed = attempt([&] {
        offset_ = pool.writer.reserve(order.key, sum(order.pieceSizes));
        pool.window->post();
        return Bytes();
      });
      if (!placed) throw std::runtime_error("the pool is full");
      pool.window->wait();
    }
    pool.writer.publish(order.key, order.checksum);
  }

  static std::uint64_t sum(const std::vector<std::uint64_t>& sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0});
  }

  Bytes receive(const std::vector<std::uint64_t>& sizes, Tag tag) const {
    Bytes bytes(sum(sizes));
    Requests requests(comm_);
    std::byte* next = bytes.data();
    for (const std::uint64_t size : sizes) {
      requests.receive(next, size, client_, tag);
      next += size;
    }
    requests.wait();
    return bytes;
  }

  DirectoryFor directoryFor_;
  MPI_Comm comm_ = MPI_COMM_NULL;
  int client_ = 0;
  std::uint64_t offset_ = 0;
  std::map<std::string, OpenPool> pools_;
};

}  // namespace

Job::Service storageService() {
  return makeStorageServer();
}

Job::Service makeStorageServer(DirectoryFor directoryFor) {
  return [server = std::make_shared<StorageServer>(std::move(directoryFor))](MPI_Comm comm) {
    return server->serveOne(comm);
  };
}

}  // namespace ESR
