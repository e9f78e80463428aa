#!/usr/bin/env bash
# usage: lint.sh lint|format BUILD_DIR CACHE_DIR [PATTERN...]
# The patterns narrow clang-tidy, which takes most of the time, to the files that match.
set -euo pipefail
mode=$1 build_dir=$2 cache=$3
shift 3
cd "$(dirname "$0")/.."

# Debian 13 has no ruff.
readonly ruff_version=0.12.0
ruff=$cache/ruff-$ruff_version/bin/ruff
[[ -x $ruff ]] ||
  python3 -m pip install --quiet --root-user-action=ignore --target "$cache/ruff-$ruff_version" \
    "ruff==$ruff_version"

mapfile -t cxx_files < <(find packages src example test tools -name '*.[ch]pp' -o -name '*.[ch]')
mapfile -t scripts < <(find tools test -name '*.sh')

if [[ $mode == format ]]; then
  clang-format -i "${cxx_files[@]}"
  "$ruff" check --no-cache --fix-only tools test packaging
  exec "$ruff" format --no-cache tools test packaging
fi

clang-format --dry-run --Werror "${cxx_files[@]}"
shellcheck --external-sources dev .ci/run "${scripts[@]}"
"$ruff" check --no-cache tools test packaging
"$ruff" format --no-cache --check tools test packaging
mypy --cache-dir "$build_dir/mypy" tools/esrtools
run-clang-tidy -quiet -j "$(nproc)" -p "$build_dir" "$@" 2>&1 |
  { grep -vE '^([0-9]+ warnings? generated\.|\[ *[0-9]+/[0-9]+\].*|)$' || true; }
echo "lint: clean"
