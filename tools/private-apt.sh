# shellcheck shell=bash
# apt with lists of its own, so that it needs no privilege and leaves the machine's as it is. Sourced.

codename() {
  sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

# Takes a path to work beside, and deb or deb-src. Sets $scratch, which goes at the exit.
begin_private_apt() {
  scratch=$(mktemp -d "$1.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  mkdir -p "$scratch"/{lists/partial,cache/archives/partial,package}
  apt-get indextargets --no-release-info --format "$2 \$(REPO_URI) \$(RELEASE) \$(COMPONENT)" \
    'Created-By: Packages' "Release: $(codename)" 'Component: main' | sort -u >"$scratch/sources.list"
  private_apt update
}

private_apt() {
  apt-get -qq -o "Dir::Etc::SourceList=$scratch/sources.list" -o Dir::Etc::SourceParts=- \
    -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache" \
    -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true "$@"
}
