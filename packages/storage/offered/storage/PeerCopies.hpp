// Copies of a rank's records on ranks in other failure domains.
#pragma once

#include <list>
#include <mutex>
#include <set>

#include "comm/Mpi.hpp"
#include "storage/PoolSink.hpp"

namespace ESR {

// A communicator carries the messages of one of these at a time.
class PeerCopies {
 public:
  PeerCopies(MPI_Comm comm, const std::vector<int>& domains, int count);

  bool exist() const { return !holders_.empty(); }
  // The ranks whose copies come here.
  std::vector<int> sources() const;

  // Whether the peers have a record, or it is on its way. Of an entry's records that no version has
  // listed yet, they keep the last.
  bool have(const ShardKey& key) const;
  void send(Record record);
  // Moves the messages along.
  void poll();

  // Tells the peers which records make up this rank's part of a version. They keep no others.
  void endVersion(const std::vector<ShardKey>& keys);
  // Waits for all that the sources sent up to their endVersion(), and returns their keys.
  std::vector<ShardKey> awaitVersion();
  // In the order of arrival. Any thread may call this.
  std::optional<Record> takeArrival();
  // After a version that failed, they may lack anything.
  void forget();

  std::size_t bytesSent = 0;

 private:
  // An empty entry marks the list of a version's keys.
  struct Header {
    std::array<char, 80> entry;
    std::uint64_t version;
    std::uint64_t size;
  };
  struct InFlight {
    explicit InFlight(MPI_Comm comm) : requests(comm) {}
    Header header{};
    Record record;
    Requests requests;
  };
  struct Source {
    int rank;
    std::unique_ptr<InFlight> message = nullptr;
    std::optional<std::vector<ShardKey>> keys = {};
  };

  void advance(Source& source, bool wait);

  MPI_Comm comm_;
  std::vector<int> holders_;
  std::vector<Source> sources_;
  std::list<InFlight> outgoing_;
  std::set<ShardKey> listed_;
  std::map<std::string, std::uint64_t> sentSince_;
  std::mutex mutex_;  // of the arrivals
  std::list<Record> arrivals_;
};

}  // namespace ESR
