// Runs a loop with the widest vector instructions that this processor has.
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

#else

template <class Loop>
void withWidestVectors(const Loop& loop) {
  loop();
}

#endif

}  // namespace ESR::Kernels
