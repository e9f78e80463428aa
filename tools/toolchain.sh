# shellcheck shell=bash disable=SC2154
# Provides the compilers and libraries that ./dev works with. Sourced, with $toolchain set.

readonly build_packages=(
  g++ cmake ninja-build pkgconf ccache git ca-certificates
  trilinos-all-dev libptscotch-dev libopenmpi-dev openmpi-bin libpmix-dev
  libxxhash-dev libarchive-dev zlib1g-dev nlohmann-json3-dev libcli11-dev libgtest-dev libgmock-dev
  libisal-dev libpmemobj-dev libpmem-dev libblas-dev python3 python3-numpy python3-scipy
  iproute2 mount xz-utils
)
readonly default_only_packages=(
  clang-format clang-tidy shellcheck mypy python3-pip libpetsc-real-dev libopenblas0-serial
  libhypre-dev clang libclang-rt-dev dpkg-dev file python3-mpi4py libhdf5-openmpi-dev libpnetcdf-dev
)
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

# The openmp toolchain is trixie with another Trilinos.
suite() {
  echo "${toolchain/openmp/trixie}"
}

wanted_packages() {
  printf '%s\n' "${build_packages[@]}"
  [[ $(suite) != trixie ]] || printf '%s\n' "${default_only_packages[@]}"
}

runs_on_host() {
  [[ $toolchain == host ]] ||
    { [[ $(suite) == trixie ]] && grep -qsx 'VERSION_CODENAME=trixie' /etc/os-release; }
}

# Containers and hardened kernels often forbid the namespaces that the sandbox needs.
can_make_sandbox() {
  apt_install bubblewrap uidmap
  bwrap --dev-bind / / --proc /proc true || return
  ((EUID == 0)) || [[ -d $cache/$(suite) ]] || unshare --map-auto --map-root-user true
}

# Unpacks a tar file, so that the files belong to the caller whether or not that is root.
make_root() {
  local root=$1 suite packages line options=()
  suite=$(suite)
  packages=$(wanted_packages | paste -sd,)
  say "building a Debian $suite root in $root (about 0.5 GB to fetch, 2 GB on disk) with:"
  say "  ${packages//,/ }"
  apt_install mmdebstrap debian-archive-keyring
  while IFS= read -r line; do
    options+=("--aptopt=$line")
  done < <(apt-config dump | grep -E '^Acquire::(Check-|https?::|Retries)')
  if [[ $toolchain == experimental ]]; then
    suite=sid
    # The root's own apt installs Trilinos, as an older one cannot resolve across two suites.
    packages=${packages/trilinos-all-dev,/}
    # shellcheck disable=SC2016 # mmdebstrap expands $1
    options+=('--setup-hook=sed -n "1s/ sid / experimental /p" "$1/etc/apt/sources.list" >"$1/etc/apt/sources.list.d/experimental.list"'
      '--customize-hook=chroot "$1" apt-get install -y -qq --no-install-recommends -t experimental trilinos-all-dev')
  fi
  rm -rf "$root.partial" "$root.tar"
  mkdir -p "$root.partial"
  # Not through a pipe, which tar may close before mmdebstrap has written the padding.
  mmdebstrap --variant=apt --include="$packages" "${options[@]}" "$suite" "$root.tar"
  tar -xf "$root.tar" -C "$root.partial" --exclude=./dev --no-same-owner
  rm "$root.tar"
  wanted_packages >"$root.partial/packages"
  rm -rf "$root"
  mv "$root.partial" "$root"
}

# May change $toolchain to host, unless the caller asked for this one by name.
install_toolchain() {
  local named=$1 packages
  if ! runs_on_host && ! can_make_sandbox; then
    ! "$named" || die "$toolchain needs a sandbox, and this machine does not allow one"
    say "this machine does not allow a sandbox, so its own packages are used (--toolchain=host)"
    toolchain=host
  fi
  if runs_on_host; then
    mapfile -t packages < <(wanted_packages)
    apt_install "${packages[@]}"
    return
  fi
  mkdir -p "$cache"
  (
    flock 9
    cmp -s <(wanted_packages) "$cache/$(suite)/packages" || make_root "$cache/$(suite)"
  ) 9>"$cache/$(suite).lock"
}

# Replaces this process with the command. The system folders are the toolchain's, and all the
# others are the caller's.
exec_in_toolchain() {
  # What apt installed comes before any Python or CMake of the caller's own.
  runs_on_host && PATH=/usr/sbin:/usr/bin:$PATH exec "$@"
  local root path mounts=()
  root=$cache/$(suite)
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
