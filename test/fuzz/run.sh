#!/usr/bin/env bash
# usage: run.sh BUILD_DIR SECONDS
# The corpora, and any input that fails, are kept in BUILD_DIR/fuzz.
set -euo pipefail
work=$1/fuzz seconds=$2 here=$(dirname "$(readlink -f "$0")")
[[ ! -w /dev/shm ]] || export TMPDIR=/dev/shm
mkdir -p "$work"/{matrix,pool}
cp "$here"/seeds/*.mtx "$work/matrix"
gzip -kf "$work"/matrix/*.mtx
cp "$here"/seeds/*.pool "$here"/../fixtures/format-1/*.pool "$work/pool"

for reader in pool matrix; do
  "$1/bin/fuzz_$reader" -max_total_time="$seconds" -timeout=2 -malloc_limit_mb=32 \
    -use_value_profile=1 -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="$work/$reader-" \
    "$work/$reader"
done
