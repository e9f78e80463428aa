#!/usr/bin/env bash
# usage: run.sh BUILD_DIR CACHE_DIR [CTEST_OPTION...]
# Runs Belos' own tests of its Tpetra solvers, with ESR in their place. Their source is Debian's,
# and stays in the cache.
set -euo pipefail
build_dir=$1 cache=$2 trilinos=$2/belos-13.2-tests
shift 2
here=$(dirname "$(readlink -f "$0")")

fetch() {
  local package
  package=$("$here/../debian-source.sh" "$cache" trilinos)
  scratch=$(mktemp -d "$trilinos.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  mkdir "$scratch/source"
  tar -xf "$package"/trilinos_13.2.*.orig.tar.* -C "$scratch/source" --strip-components=2 \
    --wildcards '*/packages/belos/tpetra/test' '*/packages/anasazi/testmatrices/bcsstk14.hb' \
    '*/packages/belos/epetra/test/BiCGStab/cage4.hb' \
    '*/packages/belos/tpetra/src/BelosTpetraTestFramework.hpp' \
    '*/packages/teuchos/core/test/UnitTest/Teuchos_StandardUnitTestMain.cpp'
  mv -T "$scratch/source" "$trilinos"
}

if [[ $(dpkg-query -W -f '${Version}' trilinos-all-dev) != 13.2.* ]]; then
  echo "dev: belos-tests needs a toolchain with Trilinos 13.2, such as trixie" >&2
  exit 2
fi
[[ -d $trilinos ]] || fetch

work=$build_dir/belos-tests
cmake --install "$build_dir" --prefix "$work/prefix" >/dev/null
cmake -S "$here" -B "$work" -G Ninja --log-level=ERROR -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
  -DCMAKE_PREFIX_PATH="$work/prefix" -DTRILINOS_PACKAGES="$trilinos" >&2
cmake --build "$work" --parallel "$(nproc)" >&2
PATH=$work/prefix/bin:$PATH ctest --test-dir "$work" --output-on-failure --no-tests=error "$@"
