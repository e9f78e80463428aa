#!/usr/bin/env bash
# usage: trilinos-source.sh CACHE_DIR
# Prints the folder with Debian's source package of Trilinos, which it fetches once.
set -euo pipefail
folder=$1/trilinos-source

# With lists of its own, so that it needs no privilege and leaves the machine's apt as it is.
fetch() {
  local options release
  scratch=$(mktemp -d "$folder.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  mkdir -p "$scratch"/{lists/partial,cache,package}
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016 # apt expands these
  apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Created-By: Packages' "Release: $release" 'Component: main' | sort -u >"$scratch/sources.list"
  options=(-qq -o "Dir::Etc::SourceList=$scratch/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache"
    -o "APT::Sandbox::User=$(id -un)")
  echo "dev: fetching Debian's source of Trilinos (170 MB)"
  apt-get "${options[@]}" update
  (cd "$scratch/package" && apt-get "${options[@]}" source --download-only trilinos)
  mv -T "$scratch/package" "$folder"
}

[[ -d $folder ]] || fetch >&2
echo "$folder"
