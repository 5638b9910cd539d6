# shellcheck shell=bash
# Finds, or installs, what a build needs. Source common.sh first.

# Prints the major version of the JDK in $1; fails if it is no JDK, or older than 22.
jdk_version() {
  local version
  [[ -x $1/bin/javac && -x $1/bin/jlink && -r $1/release ]] || return
  version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release")
  ((${version:-0} >= 22)) && echo "$version"
}

# Under sudo, the invoking user's home, where per-user installers keep their tools.
user_home() {
  if [[ ${SUDO_USER-} ]]; then getent passwd "$SUDO_USER" | cut -d: -f6; else echo "${HOME-}"; fi
}

# JAVA_HOME, then PATH, then the newest in the usual folders.
find_jdk() {
  local jdk javac version home
  for jdk in "${JAVA_HOME-}" "$(javac=$(command -v javac) && dirname "$(dirname "$(realpath "$javac")")")"; do
    if [[ $jdk ]] && jdk_version "$jdk" > /dev/null; then
      echo "$jdk"
      return
    fi
  done
  home=$(user_home)
  for jdk in /usr/lib{,64}/jvm/* /usr/java/* /opt/* /opt/java/* "$home"/{.jdks,.sdkman/candidates/java}/*; do
    if version=$(jdk_version "$jdk"); then echo "$version $jdk"; fi
  done | sort -n | tail -n 1 | cut -d' ' -f2- | grep .
}

find_maven() {
  local maven
  for maven in "$(command -v mvn)" "$(user_home)/.sdkman/candidates/maven/current/bin/mvn" /opt/*maven*/bin/mvn; do
    if [[ -x $maven ]]; then
      echo "$maven"
      return
    fi
  done
  return 1
}

# Installs a package: the arguments are its names for apt, dnf, zypper and pacman.
# shellcheck disable=SC2086 # a name may be several packages
system_install() {
  if command -v apt-get; then
    apt_install $1
  elif command -v dnf; then
    as_root dnf -q -y install $2
  elif command -v zypper; then
    as_root zypper -q -n install $3
  elif command -v pacman; then
    as_root pacman -S --noconfirm --needed $4
  fi > /dev/null 2>&1
}

# Exports JAVA_HOME and sets $maven.
require_toolchain() {
  local jdk
  if ! jdk=$(find_jdk); then
    say "found no JDK 22 or later; trying to install one"
    system_install openjdk-25-jdk-headless 'java-25-openjdk-devel java-25-openjdk-jmods' java-25-openjdk-devel \
      jdk-openjdk || system_install temurin-25-jdk temurin-25-jdk temurin-25-jdk jdk-openjdk || true
    jdk=$(find_jdk) || die "install a JDK 22 or later (openjdk-25-jdk-headless, or Temurin 25) and set JAVA_HOME to it"
  fi
  export JAVA_HOME=$jdk
  if ! maven=$(find_maven); then
    say "found no Maven; trying to install it"
    system_install maven maven maven maven || true
    # shellcheck disable=SC2034 # the result
    maven=$(find_maven) || die "install Apache Maven 3.8 or later (the package 'maven') and put mvn on PATH"
  fi
}
