#!/usr/bin/env bash
# usage: cuda.sh CACHE_DIR BUILD_DIR [OPTION...]
# Compiles the kernels with nvcc. With a GPU it also runs their tests and, with these options, their
# benchmark. KOKKOS_ARCH names the GPU as Kokkos does, such as AMPERE80.
set -euo pipefail
cache=$1 build_dir=$2
shift 2
source_dir=$(dirname "$(dirname "$(readlink -f "$0")")")

has_gpu() { nvidia-smi --list-gpus &>/dev/null; }

readonly kokkos_version=4.6.01
# shellcheck source=tools/nvcc.sh
source "$source_dir/tools/nvcc.sh"
install_nvcc
export PATH=$cuda/bin:$PATH

# Kokkos finds out by itself which GPU there is.
arch=${KOKKOS_ARCH-$(has_gpu || echo HOPPER90)}
target=${arch:-$(nvidia-smi --id=0 --query-gpu=compute_cap --format=csv,noheader)}
kokkos=$cache/kokkos-$kokkos_version-cuda-$target
build_dir+=-$target
if [[ ! -d $kokkos ]]; then
  scratch=$(mktemp -d "$kokkos.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  git clone --quiet --depth=1 --branch "$kokkos_version" https://github.com/kokkos/kokkos "$scratch"
  cmake -S "$scratch" -B "$scratch/build" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_COMPILER="$scratch/bin/nvcc_wrapper" -DKokkos_ENABLE_CUDA=ON \
    ${arch:+"-DKokkos_ARCH_$arch=ON"}
  cmake --build "$scratch/build" --parallel "$(nproc)"
  cmake --install "$scratch/build" --prefix "$scratch/installed"
  mv -T "$scratch/installed" "$kokkos"
fi

# nvcc's warnings about a call of host code from a device's.
readonly host_calls=(20011 20013 20014)
cmake -S "$source_dir/packages/kernels" -B "$build_dir" -G Ninja -DKokkos_ROOT="$kokkos" \
  -DCMAKE_CXX_COMPILER="$kokkos/bin/nvcc_wrapper" -DESR_WARNINGS_AS_ERRORS=ON \
  "-DCMAKE_CXX_FLAGS=$(printf -- '-Xcudafe --diag_error=%s ' "${host_calls[@]}")"
cmake --build "$build_dir" --parallel "$(nproc)"
if has_gpu; then
  ctest --test-dir "$build_dir" --output-on-failure --no-tests=error
  "$build_dir/bin/bench_kernels" "$@"
else
  echo "dev: compiled. Nothing has run, as this machine has no GPU"
fi
