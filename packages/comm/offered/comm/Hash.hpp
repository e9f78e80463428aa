#pragma once

#include <cstdint>

namespace ESR {

// Scrambles an integer the same way on every rank and platform (the SplitMix64 finaliser).
constexpr std::uint64_t scramble(std::uint64_t value) {
  value += 0x9e3779b97f4a7c15ULL;
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111ebULL;
  return value ^ (value >> 31U);
}

// A pseudo-random number in [0, 1) that depends on the key alone.
constexpr double unitNoise(std::uint64_t key) {
  return static_cast<double>(scramble(key) >> 11U) * 0x1.0p-53;
}

}  // namespace ESR
