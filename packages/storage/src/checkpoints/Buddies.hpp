// Copies of a rank's records on ranks in other failure domains.
#pragma once

#include <functional>
#include <list>

#include <array>
#include <optional>
#include "comm/Mpi.hpp"
#include "storage/Manifest.hpp"

namespace ESR {

class Buddies {
 public:
  using Deliver = std::function<void(const ShardKey&, Bytes)>;

  // Collective.
  Buddies(MPI_Comm comm, const std::vector<int>& domains, int count, Deliver deliver);

  bool exist() const { return !holders_.empty(); }
  // Whether they have a chunk's record, or it is on its way.
  bool have(const ShardKey& key) const;
  void send(const ShardKey& key, Bytes bytes);
  // Delivers what has arrived.
  void poll();
  // Collective. Sends this rank's manifest, delivers all that came before the others', and returns
  // those.
  std::vector<Manifest> exchange(const Manifest& manifest);
  // After a checkpoint that failed, they may lack anything.
  void forget() { sent_.clear(); }

  std::size_t bytesSent = 0;

 private:
  struct Header {
    std::array<char, 80> entry;
    std::uint64_t version;
    std::uint64_t size;
  };
  struct Message {
    explicit Message(MPI_Comm comm) : requests(comm) {}
    Header header{};
    Bytes body;
    Requests requests;
  };
  struct Source {
    int rank;
    std::unique_ptr<Message> message = nullptr;
    std::optional<Manifest> manifest = {};  // of the checkpoint that it has begun
  };

  void advance(Source& source, bool wait);

  MPI_Comm comm_;
  Deliver deliver_;
  std::vector<int> holders_;
  std::vector<Source> sources_;
  std::list<Message> outgoing_;
  std::map<std::string, std::uint64_t> sent_;
};

}  // namespace ESR
