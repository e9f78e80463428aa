#!/usr/bin/env bash
# usage: trilinos-source.sh CACHE_DIR
# Prints the folder with Debian's source package of Trilinos, which it fetches once.
set -euo pipefail
# shellcheck source=tools/private-apt.sh
source "$(dirname "$(readlink -f "$0")")/private-apt.sh"
folder=$1/trilinos-source

fetch() {
  echo "dev: fetching Debian's source of Trilinos (170 MB)"
  begin_private_apt "$folder" deb-src
  (cd "$scratch/package" && private_apt source --download-only trilinos)
  mv -T "$scratch/package" "$folder"
}

[[ -d $folder ]] || fetch >&2
echo "$folder"
