#!/usr/bin/env bash
# usage: slurm-programs.sh CACHE_DIR
# Prints the folder with Debian's Slurm, which it unpacks once. Installing it would start daemons.
set -euo pipefail
# shellcheck source=tools/private-apt.sh
source "$(dirname "$(readlink -f "$0")")/private-apt.sh"
folder=$1/slurm-$(codename)

fetch() {
  local package program
  echo "dev: fetching Debian's Slurm"
  begin_private_apt "$folder" deb
  private_apt install --download-only --yes --no-install-recommends slurmctld slurmd slurm-client
  for package in "$scratch"/cache/archives/*.deb; do
    dpkg-deb --extract "$package" "$scratch/package"
  done
  # They know their role by their name.
  for program in "$scratch"/package/usr/sbin/*-wlm; do
    mv "$program" "${program%-wlm}"
  done
  mv -T "$scratch/package" "$folder"
}

[[ -d $folder ]] || fetch >&2
echo "$folder"
