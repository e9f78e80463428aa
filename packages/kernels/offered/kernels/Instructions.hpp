// What depends on the processor: its widest vector instructions, and how best to prefetch.
#pragma once

namespace ESR::Kernels {

#if defined(__x86_64__) && defined(__GNUC__)

// `flatten` compiles all that the loop calls anew, for those instructions.
template <class Loop>
[[gnu::target("avx512f"), gnu::flatten]] void withAvx512(const Loop& loop) {
  loop();
}

template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] void withAvx2(const Loop& loop) {
  loop();
}

template <class Loop>
void withWidestVectors(const Loop& loop) {
  if (__builtin_cpu_supports("avx512f")) return withAvx512(loop);
  if (__builtin_cpu_supports("avx2")) return withAvx2(loop);
  loop();
}

// On an EPYC, reading a matrix past the cache keeps the vectors in it. On a Xeon it is slower.
inline bool readsPastTheCache() {
  return __builtin_cpu_is("amd");
}

#else

inline bool readsPastTheCache() {
  return false;
}

template <class Loop>
void withWidestVectors(const Loop& loop) {
  loop();
}

#endif

// For what is read once in each product.
inline void prefetchMatrix(const void* address, bool pastTheCache) {
  pastTheCache ? __builtin_prefetch(address, 0, 0) : __builtin_prefetch(address, 0, 2);
}

}  // namespace ESR::Kernels
