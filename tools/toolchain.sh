# shellcheck shell=bash disable=SC2154
# Provides the compilers and libraries that ./dev works with. Sourced, with $toolchain set.

readonly build_packages=(
  g++ cmake ninja-build pkgconf ccache git ca-certificates
  trilinos-all-dev libptscotch-dev libopenmpi-dev openmpi-bin
  libxxhash-dev zlib1g-dev nlohmann-json3-dev libcli11-dev libgtest-dev libgmock-dev
  libpmemobj-dev libpmem-dev python3 python3-numpy python3-scipy iproute2 mount
)
readonly default_only_packages=(clang-format clang-tidy shellcheck mypy python3-pip libpetsc-real-dev)
readonly cache="${XDG_CACHE_HOME:-$HOME/.cache}/esr"

say() { printf 'dev: %s\n' "$*" >&2; }

die() {
  say "$*"
  exit 2
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_install() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  command -v apt-get >/dev/null ||
    die "this script needs apt; with your own Trilinos, use CMake directly (see README.md)"
  say "installing with apt: ${missing[*]}"
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

wanted_packages() {
  printf '%s\n' "${build_packages[@]}"
  [[ $toolchain != trixie ]] || printf '%s\n' "${default_only_packages[@]}"
}

runs_on_host() {
  [[ $toolchain == host ]] ||
    { [[ $toolchain == trixie ]] && grep -qsx 'VERSION_CODENAME=trixie' /etc/os-release; }
}

# Unpacks a tar stream, so that the files belong to the caller whether or not that is root.
make_root() {
  local root=$1 suite=$toolchain packages line options=()
  packages=$(wanted_packages | paste -sd,)
  say "building a Debian $toolchain root in $root (about 0.5 GB to fetch, 2 GB on disk) with:"
  say "  ${packages//,/ }"
  apt_install mmdebstrap bubblewrap debian-archive-keyring uidmap
  while IFS= read -r line; do
    options+=("--aptopt=$line")
  done < <(apt-config dump | grep -E '^Acquire::(Check-|https?::|Retries)')
  if [[ $toolchain == experimental ]]; then
    suite=sid
    # shellcheck disable=SC2016 # mmdebstrap expands $1
    options+=('--setup-hook=sed -n "1s/ sid / experimental /p" "$1/etc/apt/sources.list" >"$1/etc/apt/sources.list.d/experimental.list"'
      '--aptopt=APT::Solver::Strict-Pinning "false"' '--aptopt=APT::Solver "3.0"'
      '--customize-hook=chroot "$1" apt-get install -y -t experimental trilinos-all-dev')
  fi
  rm -rf "$root.partial"
  mkdir -p "$root.partial"
  mmdebstrap --variant=apt --include="$packages" "${options[@]}" "$suite" - |
    tar -x -C "$root.partial" --exclude=./dev --no-same-owner
  wanted_packages >"$root.partial/packages"
  rm -rf "$root"
  mv "$root.partial" "$root"
}

install_toolchain() {
  local packages
  if runs_on_host; then
    mapfile -t packages < <(wanted_packages)
    apt_install "${packages[@]}"
    return
  fi
  mkdir -p "$cache"
  (
    flock 9
    cmp -s <(wanted_packages) "$cache/$toolchain/packages" || make_root "$cache/$toolchain"
  ) 9>"$cache/$toolchain.lock"
  command -v bwrap >/dev/null || apt_install bubblewrap
}

# Replaces this process with the command. The system folders are the toolchain's, and all the
# others are the caller's.
exec_in_toolchain() {
  # What apt installed comes before any Python or CMake of the caller's own.
  runs_on_host && PATH=/usr/sbin:/usr/bin:$PATH exec "$@"
  local root=$cache/$toolchain path mounts=()
  for path in "$root"/{usr,etc,var,bin,sbin,lib*}; do
    if [[ -L $path ]]; then
      mounts+=(--symlink "$(readlink "$path")" "${path#"$root"}")
    else
      mounts+=(--ro-bind "$path" "${path#"$root"}")
    fi
  done
  for path in /etc/{passwd,group,hosts,resolv.conf,ssl/certs} /var/tmp; do
    [[ -e $path && -e $root$path ]] && mounts+=(--bind "$path" "$path")
  done
  for path in /*/; do
    case $path in
      /usr/ | /etc/ | /var/ | /bin/ | /sbin/ | /lib*/ | /dev/ | /proc/ | /sys/ | /run/) ;;
      *) [[ -x $path ]] && mounts+=(--bind "$path" "$path") ;;
    esac
  done
  exec bwrap "${mounts[@]}" --dev-bind /dev /dev --proc /proc --ro-bind /sys /sys --tmpfs /run \
    --die-with-parent --chdir "$PWD" --setenv PATH /usr/sbin:/usr/bin "$@"
}
