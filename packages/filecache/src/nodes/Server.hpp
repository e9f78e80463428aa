// Orders between nodes. The first rank of each has a thread that answers them, since a read or a
// write cannot wait until that rank's program next calls MPI.
#pragma once

#include <thread>

#include "comm/Mpi.hpp"
#include "nodes/Executor.hpp"

namespace ESR::Cache {

class Server {
 public:
  Server(MPI_Comm comm, Executor& executor);
  // No order may be under way, unless the communicator is revoked.
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

 private:
  void serve();
  void answer(int client);

  MPI_Comm comm_;
  Executor& executor_;
  std::atomic<bool> stops_{false};
  std::thread thread_;
};

struct OrderMessage {
  Order order;
  std::uint64_t pieces = 0;
};

struct AnswerMessage {
  Answer answer;
  int errorClass = MPI_SUCCESS;
  std::array<char, 512> text{};
};

// An errand on its way to a server. Its answer has a place before it goes, so no server waits for a
// rank that waits for another.
class RemoteErrand {
 public:
  RemoteErrand(MPI_Comm comm, int server, Errand& errand);

  void wait();
  // Gives the errand its answer and its bytes, or throws the server's CacheError.
  void deliver();

 private:
  Errand& errand_;
  OrderMessage order_;
  AnswerMessage answer_;
  Extents extents_;
  Bytes bytes_;
  Requests requests_;
};

}  // namespace ESR::Cache
