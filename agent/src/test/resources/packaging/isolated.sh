#!/bin/bash
# Run in new mount, network and UTS namespaces: makes a machine with no Java, no checkout and only loopback, whose own
# name is known to no hosts file, then runs a command on it under strace.
#
#   isolated.sh CHECKOUT TRACE COMMAND...
set -euo pipefail
checkout=$1
trace=$2
shift 2
ip link set lo up
hostname ktrail-test-host
echo 'nameserver 127.0.0.1' > "$trace.resolv"
[[ ! -e /etc/resolv.conf ]] || mount --bind "$trace.resolv" /etc/resolv.conf
for hidden in /usr/lib/jvm "$checkout"; do
  [[ ! -d $hidden ]] || mount -t tmpfs none "$hidden"
done
exec env -i PATH=/usr/bin:/bin strace -f -qq --seccomp-bpf -e signal=none -e trace=%network,%file -o "$trace" "$@"
