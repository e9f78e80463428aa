// A rank's rows in one run for each thread. A thread has the same stripe in every loop, so it uses
// the memory that it touched first, and no result depends on timing.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>

#include "kernels/Chunks.hpp"

namespace ESR::Kernels {

// Each begins with a chunk. There is always one, and none is empty unless all are.
inline std::vector<Chunk> stripesOf(int rows, int threads) {
  const std::int64_t chunks = (std::int64_t{rows} + productChunkLength - 1) / productChunkLength;
  const std::int64_t count = std::max<std::int64_t>(1, std::min<std::int64_t>(threads, chunks));
  const auto startOf = [&](std::int64_t stripe) {
    return static_cast<int>(
        std::min<std::int64_t>(rows, stripe * chunks / count * productChunkLength));
  };
  std::vector<Chunk> stripes;
  stripes.reserve(count);
  for (int stripe = 0; stripe < count; ++stripe)
    stripes.push_back({startOf(stripe), startOf(stripe + 1)});
  return stripes;
}

// In place of an execution space, for loops that must not run side by side.
struct CallingThread {
  static int concurrency() { return 1; }
};

// Calls body(i) on thread i, for each i below `count`. The first one's exception is thrown here.
template <class Space, class Body>
void onThreads([[maybe_unused]] const char* label, std::size_t count, const Body& body) {
  if constexpr (std::is_same_v<Space, CallingThread>) {
    for (std::size_t i = 0; i < count; ++i) body(i);
  } else {
    static_assert(Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible,
                  "these kernels' vectors are in host memory");
    if (count == 1) return body(0);
    std::vector<std::exception_ptr> errors(count);
    Kokkos::parallel_for(label, Kokkos::RangePolicy<Space>(0, count), [&](std::size_t i) {
      try {
        body(i);
      } catch (...) {
        errors[i] = std::current_exception();
      }
    });
    Space().fence();
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
  }
}

template <class Space, class Body>
void forEachStripe(const char* label, int rows, const Body& body) {
  const std::vector<Chunk> stripes = stripesOf(rows, Space().concurrency());
  onThreads<Space>(label, stripes.size(), [&](std::size_t i) { body(stripes[i]); });
}

// Combines body(stripe) in the order of the stripes, so that no result depends on timing.
template <class Space, class Body, class Combine>
auto reduceStripes(const char* label, int rows, const Body& body, const Combine& combine) {
  const std::vector<Chunk> stripes = stripesOf(rows, Space().concurrency());
  // Optional, since the threads could not share a vector of bool.
  std::vector<std::optional<decltype(body(Chunk{}))>> results(stripes.size());
  onThreads<Space>(label, stripes.size(), [&](std::size_t i) { results[i] = body(stripes[i]); });
  auto total = std::move(results.front()).value();
  for (std::size_t i = 1; i < results.size(); ++i) total = combine(total, results[i].value());
  return total;
}

}  // namespace ESR::Kernels
