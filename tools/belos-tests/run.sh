#!/usr/bin/env bash
# usage: run.sh BUILD_DIR CACHE_DIR [CTEST_OPTION...]
# Runs Belos' own tests of its Tpetra solvers, with ESR in their place. Their source is Debian's,
# and stays in the cache.
set -euo pipefail
build_dir=$1 trilinos=$2/belos-13.2-tests
shift 2
here=$(dirname "$(readlink -f "$0")")

# With lists of its own, so that it needs no privilege and leaves the machine's apt as it is.
fetch() {
  local options release
  scratch=$(mktemp -d "$trilinos.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  mkdir -p "$scratch"/{lists/partial,cache,source}
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016 # apt expands these
  apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Created-By: Packages' "Release: $release" 'Component: main' | sort -u >"$scratch/sources.list"
  options=(-qq -o "Dir::Etc::SourceList=$scratch/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache"
    -o "APT::Sandbox::User=$(id -un)")
  echo "dev: fetching Debian's source of Trilinos (170 MB)" >&2
  apt-get "${options[@]}" update
  (cd "$scratch" && apt-get "${options[@]}" source --download-only --tar-only trilinos)
  tar -xf "$scratch"/trilinos_13.2.*.orig.tar.* -C "$scratch/source" --strip-components=2 \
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
