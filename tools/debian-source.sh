#!/usr/bin/env bash
# usage: debian-source.sh CACHE_DIR PACKAGE
# Prints the folder with one of Debian's source packages, which it fetches once.
set -euo pipefail
# shellcheck source=tools/private-apt.sh
source "$(dirname "$(readlink -f "$0")")/private-apt.sh"
package=$2
folder=$1/$package-source

fetch() {
  echo "dev: fetching Debian's source of $package"
  begin_private_apt "$folder" deb-src
  (cd "$scratch/package" && private_apt source --download-only "$package")
  mv -T "$scratch/package" "$folder"
}

[[ -d $folder ]] || fetch >&2
echo "$folder"
