# shellcheck shell=bash
# Shared by the launcher, ./check, ./bench and the guest rig.

# shellcheck disable=SC2034 # used by those who source this file
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ktrail

say() {
  echo "ktrail: $*" >&2
}

die() {
  say "$@"
  exit 1
}

# Runs a command as root; through sudo only if that needs no password or there is a terminal to ask on.
as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo > /dev/null && { [[ -t 0 ]] || sudo -n true 2> /dev/null; }; then
    sudo "$@"
  else
    return 1
  fi
}

# Installs those of the named Debian packages that are missing.
apt_install() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed ]] || missing+=("$package")
  done
  apt_install_latest "${missing[@]}"
}

# Installs or upgrades the named Debian packages.
apt_install_latest() {
  (($#)) || return 0
  say "installing $*"
  as_root apt-get -qq -o DPkg::Lock::Timeout=300 update >&2 &&
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=300 \
      -o Dpkg::Use-Pty=0 --no-install-recommends install "$@" > /dev/null
}

# Runs a command that can see tracefs. Where the machine has not mounted it, only that command's processes get the mount.
with_tracefs() {
  if mountpoint -q /sys/kernel/tracing; then
    "$@"
  else
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount --propagation slave sh -c 'mount -t tracefs nodev /sys/kernel/tracing && exec "$@"' sh "$@"
  fi
}
