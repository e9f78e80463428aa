#!/usr/bin/env bash
# usage: trilinos-openmp.sh CACHE_DIR PREFIX
# Builds Trilinos with OpenMP, float and complex, which no distribution packages, unless this recipe
# has done so before.
set -euo pipefail
cache=$1 prefix=$2
here=$(dirname "$(readlink -f "$0")")
work=$prefix.build

# Without explicit instantiation the libraries hold next to no numerical code, but for Belos' and
# Ifpack2's factories, which no benchmark uses. Kokkos Kernels alone would otherwise take hours.
readonly options=(
  -DCMAKE_BUILD_TYPE=None "-DCMAKE_CXX_FLAGS=-O2 -w" -DBUILD_SHARED_LIBS=ON -DTPL_ENABLE_MPI=ON
  -DTrilinos_ENABLE_ALL_OPTIONAL_PACKAGES=OFF -DTrilinos_ENABLE_Fortran=OFF
  -DTrilinos_ENABLE_OpenMP=ON -DTpetra_INST_OPENMP=ON -DTpetra_INST_SERIAL=OFF
  -DTrilinos_ENABLE_EXPLICIT_INSTANTIATION=OFF -DKokkosKernels_ADD_DEFAULT_ETI=OFF
  -DTrilinos_ENABLE_{FLOAT,COMPLEX_DOUBLE}"=ON" -DTrilinos_ENABLE_COMPLEX_FLOAT=OFF
  -D{Belos,Ifpack2}"_CXX_FLAGS=-O0"
  -DTrilinos_ENABLE_{Tpetra,Belos,Ifpack2,Galeri,Xpetra}"=ON"
)

recipe() {
  printf '%s\n' "${options[@]}"
  c++ -dumpversion
}

mkdir -p "$cache"
exec 9>"$prefix.lock"
flock 9
! cmp -s <(recipe) "$prefix/recipe" || exit 0

echo "dev: building Trilinos with OpenMP in $prefix, once" >&2
if [[ ! -d $work/source ]]; then
  package=$("$here/debian-source.sh" "$cache" trilinos)
  rm -rf "$work"
  mkdir -p "$work"
  # With Debian's patches, which today's compilers need.
  dpkg-source --no-check --no-copy -x "$package"/trilinos_13.2.*.dsc "$work/unpacked" >&2
  mv -T "$work/unpacked" "$work/source"
fi
cmake -S "$work/source" -B "$work/objects" -G Ninja -Wno-dev "${options[@]}" \
  -DCMAKE_INSTALL_PREFIX="$prefix" >&2
cmake --build "$work/objects" --parallel "$(nproc)" >&2
rm -rf "$prefix"
cmake --install "$work/objects" >/dev/null
# Galeri installs these only with Epetra.
find "$work" \( -name Galeri_Exception.h -o -name Galeri_ConfigDefs.h \) \
  -exec cp -t "$prefix/include" {} +
recipe >"$prefix/recipe"
rm -rf "$work"
