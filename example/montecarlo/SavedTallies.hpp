// Tallies in a pool. A save may be torn, so they go to two places in turn, each with a checksum.
#pragma once

#include <ESR_PoolArrays.hpp>
#include <cstring>

#include "Reactor.hpp"

class SavedTallies {
 public:
  SavedTallies(const std::string& directory, const std::string& runName)
      : arrays_(directory, runName, {{"tallies", 2 * sizeof(Slot)}}),
        slots_(arrays_.get<Slot>("tallies")),
        newest_(wholeIn(slots_[1]).lookups > wholeIn(slots_[0]).lookups ? 1 : 0) {
    // After a kill, it may be whole in the caches only.
    arrays_.flush(&slots_[newest_], sizeof(Slot));
  }

  Tallies load() const { return wholeIn(slots_[newest_]); }

  void save(const Tallies& tallies) {
    newest_ = 1 - newest_;
    slots_[newest_] = {tallies, checksumOf(tallies)};
    arrays_.flush(&slots_[newest_], sizeof(Slot));
  }

  void discard() { arrays_.discard(); }

 private:
  struct alignas(64) Slot {
    Tallies tallies;
    std::uint64_t checksum;
  };

  static std::uint64_t checksumOf(const Tallies& tallies) {
    std::array<std::uint64_t, sizeof(Tallies) / 8> words{};
    std::memcpy(words.data(), &tallies, sizeof(Tallies));
    return std::accumulate(words.begin(), words.end(), std::uint64_t{1},
                           [](std::uint64_t sum, std::uint64_t word) { return mix(sum + word); });
  }

  static Tallies wholeIn(const Slot& slot) {
    return slot.checksum == checksumOf(slot.tallies) ? slot.tallies : Tallies();
  }

  ESR::PoolArrays arrays_;
  Slot* slots_;
  int newest_;
};

// Calls `save` after each 0.01% of the lookups.
template <class Save>
Tallies simulate(const Reactor& reactor, Tallies tallies, std::uint64_t lookups, const Save& save) {
  const std::uint64_t period = std::max<std::uint64_t>(1, lookups / 10000);
  while (tallies.lookups < lookups) {
    const std::uint64_t stop = std::min(lookups, tallies.lookups + period);
    while (tallies.lookups < stop) reactor.lookUp(tallies);
    save(tallies);
  }
  return tallies;
}
