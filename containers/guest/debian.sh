# shellcheck shell=bash
# Reaches Debian's other suites through this machine's mirror. Needs scripts/common.sh.

keyring=/usr/share/keyrings/debian-archive-keyring.gpg

# Early releases of Debian 12 lack the keys that sign Debian 13.
require_keyring() {
  local key=/usr/share/keyrings/debian-archive-trixie-automatic.gpg
  [[ -e $key ]] || { apt_install_latest debian-archive-keyring && [[ -e $key ]]; } ||
    die "Debian 13's signing keys are missing; upgrade the package debian-archive-keyring"
}

debian_mirror() {
  local suite uri
  for suite in bookworm oldstable oldoldstable; do
    uri=$(apt-get indextargets --no-release-info --format "\$(REPO_URI)" "Release: $suite" 'Component: main' | sed -n 1p)
    # Cloud images name a file that lists mirrors, which debootstrap cannot read.
    if [[ $uri == mirror+file:* ]]; then
      uri=${uri#mirror+file:}
      uri=$(awk '/^[^#]/ { print $1; exit }' "${uri%/}")
    fi
    [[ -z $uri ]] || { echo "$uri"; return; }
  done
  die "apt has no source for Debian 12 (bookworm); add one under /etc/apt/sources.list.d"
}

# Points this process's apt at one suite, with its state in a folder of the caller's. The machine's lists stay as they are.
use_suite() {
  local suite=$1 state=$2 mirror
  require_keyring
  mirror=$(debian_mirror) || exit
  mkdir -p "$state"/{lists/partial,cache,empty}
  echo "deb [arch=amd64 signed-by=$keyring] $mirror $suite main" > "$state/sources.list"
  printf '%s "%s";\n' Dir::Etc::SourceList "$state/sources.list" Dir::Etc::SourceParts "$state/empty" \
    Dir::State::Lists "$state/lists" Dir::State::Status /dev/null Dir::Cache "$state/cache" \
    APT::Sandbox::User "$(id -un)" Acquire::Languages none > "$state/apt.conf"
  export APT_CONFIG=$state/apt.conf
  apt-get -qq --error-on=any update || die "cannot read Debian's suite $suite from $mirror"
}
