#!/usr/bin/env bash
# Installs the build, then builds and runs the smallest example as an application outside it.
set -euo pipefail
cmake=$1 source_dir=$2 build_dir=$3 generator=$4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$cmake" --install "$build_dir" --prefix "$work/prefix" >/dev/null
cp -r "$source_dir/example/minimal" "$work/application"
"$cmake" -G "$generator" -S "$work/application" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix"
"$cmake" --build "$work/build"
"$work/prefix/bin/esr-run" -n 3 -- "$work/build/minimal" | tee "$work/output"
grep -q '^converged on 3 ranks' "$work/output"
"$work/prefix/bin/esr-run" -n 2 -- "$work/prefix/bin/esr" solve --galeri=Laplace2D
