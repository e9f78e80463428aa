#include "nodes/Server.hpp"

#include "comm/Ulfm.hpp"
#include "filecache/CacheError.hpp"
#include "nodes/Patience.hpp"

namespace ESR::Cache {
namespace {

// Not MPI_Wait, which would keep the core from a server's thread that shares it.
void awaitGently(Requests& requests, bool isLong) {
  for (const Patience patience; !requests.test();)
    isLong ? std::this_thread::yield() : patience.wait();
}

// A long message moves only while both sides poll.
bool isLong(const Bytes& bytes) {
  return bytes.size() >= longAccess;
}

}  // namespace

Server::Server(MPI_Comm comm, Executor& executor)
    : comm_(comm), executor_(executor), thread_([this] { serve(); }) {}

Server::~Server() {
  stops_ = true;
  thread_.join();
}

void Server::serve() try {
  for (Patience patience; !stops_;) {
    int found = 0;
    MPI_Status status;
    checkMpi(MPI_Iprobe(MPI_ANY_SOURCE, static_cast<int>(Tag::Order), comm_, &found, &status));
    if (found != 0) {
      answer(status.MPI_SOURCE);
      patience = {};
    } else {
      patience.wait();
    }
  }
} catch (const std::exception& error) {
  // Nobody may be left waiting for this thread.
  if (!Ulfm::enabled()) {
    std::fprintf(stderr, "ESR: the file cache cannot go on: %s\n", error.what());
    MPI_Abort(comm_, 1);
  }
  Ulfm::revoke(comm_);
}

void Server::answer(int client) {
  OrderMessage message;
  AnswerMessage reply;
  Extents extents;
  Bytes bytes;
  Requests requests(comm_);
  requests.receive(&message, sizeof(message), client, Tag::Order);
  requests.wait();
  extents.resize(message.pieces);
  requests.receive(extents.data(), extents.size() * sizeof(Extent), client, Tag::OrderBody);
  awaitGently(requests, false);
  const Task task = message.order.task;
  if (sendsBytes(task) || task == Task::Read) bytes.resize(bytesIn(extents));
  if (sendsBytes(task)) requests.receive(bytes.data(), bytes.size(), client, Tag::OrderBody);
  awaitGently(requests, isLong(bytes));

  Pieces pieces;
  std::uint64_t done = 0;
  for (const Extent& extent : extents) {
    pieces.push_back({extent, bytes.empty() ? nullptr : &bytes[done]});
    done += extent.size;
  }
  try {
    reply.answer = executor_.execute(message.order, pieces);
  } catch (const CacheError& error) {
    reply.errorClass = error.errorClass;
    std::string(error.what()).copy(reply.text.data(), reply.text.size() - 1);
  }
  requests.send(&reply, sizeof(reply), client, Tag::Answer);
  if (task == Task::Read) requests.send(bytes.data(), bytes.size(), client, Tag::AnswerBody);
  awaitGently(requests, isLong(bytes));
}

RemoteErrand::RemoteErrand(MPI_Comm comm, int server, Errand& errand)
    : errand_(errand), order_{errand.order, errand.pieces.size()}, requests_(comm) {
  const Task task = errand.order.task;
  for (const Piece& piece : errand.pieces) extents_.push_back(piece.extent);
  if (sendsBytes(task) || task == Task::Read) bytes_.resize(bytesIn(extents_));
  requests_.receive(&answer_, sizeof(answer_), server, Tag::Answer);
  if (task == Task::Read) requests_.receive(bytes_.data(), bytes_.size(), server, Tag::AnswerBody);
  requests_.send(&order_, sizeof(order_), server, Tag::Order);
  requests_.send(extents_.data(), extents_.size() * sizeof(Extent), server, Tag::OrderBody);
  if (!sendsBytes(task)) return;
  std::byte* next = bytes_.data();
  for (const Piece& piece : errand.pieces)
    next = std::copy_n(piece.memory, piece.extent.size, next);
  requests_.send(bytes_.data(), bytes_.size(), server, Tag::OrderBody);
}

void RemoteErrand::wait() {
  awaitGently(requests_, isLong(bytes_));
}

void RemoteErrand::deliver() {
  if (answer_.errorClass != MPI_SUCCESS) throw CacheError(answer_.errorClass, answer_.text.data());
  errand_.answer = answer_.answer;
  if (errand_.order.task != Task::Read) return;
  const std::byte* next = bytes_.data();
  for (const Piece& piece : errand_.pieces) {
    std::copy_n(next, piece.extent.size, piece.memory);
    next += piece.extent.size;
  }
}

}  // namespace ESR::Cache
