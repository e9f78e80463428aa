# shellcheck shell=bash disable=SC2154
# Provides nvcc in $cuda. Sourced, with $cache set.

# Kokkos 4.6 does not compile with CUDA 13, and Debian 12's CMake does not find CUDA 12.9.
readonly cuda_version=12.9
readonly cuda=$cache/cuda-$cuda_version

install_nvcc() {
  [[ ! -x $cuda/bin/nvcc ]] || return 0
  command -v micromamba >/dev/null ||
    { echo "dev: needs micromamba to fetch CUDA; doc/gpu.md shows how to use your own" >&2 && exit 2; }
  micromamba create --yes --quiet --prefix "$cuda" --channel conda-forge \
    "cuda-version=$cuda_version" cuda-nvcc cuda-cudart-dev libcusparse-dev libcublas-dev \
    cmake ninja
}
