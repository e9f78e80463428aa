// Brings chunks into the pools: ahead of a checkpoint in the background, and the rest when it
// comes.
#pragma once

#include "Schedule.hpp"
#include "pools/BackgroundWriter.hpp"
#include "storage/Manifest.hpp"
#include "storage/VersionWriter.hpp"

namespace ESR {

using Chunks = std::map<std::string, std::unique_ptr<Chunk>>;

class Copier {
 public:
  Copier(std::unique_ptr<VersionWriter> writer, PreCopy form, int rank);
  ~Copier() { closing_ = true; }
  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;

  // While the result lives the thread rests, and the caller may use all that is below.
  std::shared_ptr<void> pause() { return thread_ ? thread_->pause() : nullptr; }

  // Sees to it that the pools have the chunk as it is now, and returns its checksum.
  std::uint64_t bringUpToDate(const std::string& name, Chunk& chunk);

  // Guards `schedule` and the chunks' fields against the thread.
  std::mutex mutex;
  Chunks chunks;  // only the caller changes the map
  Schedule schedule;
  std::unique_ptr<VersionWriter> writer;  // whose peers need no pause
  std::atomic<std::size_t> bytesPersisted{0};

 private:
  bool copyAhead();
  Chunks::value_type* nextToCopy();
  void copy(const std::string& name, Chunk& chunk, bool inBackground);

  int rank_;
  std::atomic<bool> closing_{false};
  std::optional<BackgroundWriter> thread_;  // last, so that it ends before what it uses
};

}  // namespace ESR
