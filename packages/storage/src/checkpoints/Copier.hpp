// Fills the shadow from a thread of its own, which makes no MPI call.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "Schedule.hpp"
#include "Shadow.hpp"
#include "storage/Manifest.hpp"

namespace ESR {

using Chunks = std::map<std::string, std::unique_ptr<Chunk>>;

class Copier {
 public:
  Copier(Shadow shadow, PreCopy form, int rank);
  ~Copier();
  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;

  // While one of these lives the thread rests, and the caller may use all that is below `mutex`.
  class Pause {
   public:
    explicit Pause(Copier& copier);
    ~Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;

   private:
    Copier& copier_;
  };

  // These need no Pause.
  void wake() { changed_.notify_all(); }
  // A record of another rank.
  void receive(const ShardKey& key, Bytes bytes);

  // Sees to it that the shadow has the chunk as it is now, and returns its checksum.
  std::uint64_t bringUpToDate(const std::string& name, Chunk& chunk);
  // Forgets all copies.
  void startOver(Shadow empty);
  // Persists all that has been received.
  void drain();
  // What the manifests name is not erased, nor the latest copy of a chunk that is made after this
  // call.
  void retain(std::vector<Manifest> manifests, bool arrivalsToo);
  // Erases the rest.
  void makeRoom();

  // Guards `schedule` and the chunks' fields. The thread holds it except while it copies.
  std::mutex mutex;
  Chunks chunks;  // only the caller changes the map
  Schedule schedule;
  Shadow shadow;
  std::atomic<std::size_t> bytesPersisted{0};

 private:
  void work();
  Chunks::value_type* nextToCopy();
  void copy(const std::string& name, Chunk& chunk, std::unique_lock<std::mutex>* lock);
  void persistOneArrival(std::unique_lock<std::mutex>* lock);

  int rank_;
  std::deque<std::pair<ShardKey, Bytes>> arrivals_;
  std::vector<Manifest> retained_;
  std::map<std::pair<std::string, int>, std::uint64_t> latest_;
  std::condition_variable changed_;
  int pauses_ = 0;
  bool busy_ = false;
  bool failed_ = false;  // until the next checkpoint, which meets the error itself
  std::atomic<bool> closing_{false};
  std::thread thread_;
};

}  // namespace ESR
