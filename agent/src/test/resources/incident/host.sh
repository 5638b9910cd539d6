#!/bin/bash
# The host of docs/incident.md, in a guest under systemd. The caller sets OUT and MODULES, which holds kt_patch.ko.
# shellcheck source=agent/src/test/resources/guest/vendor/busy.sh
source "$(dirname "${BASH_SOURCE[0]}")/../guest/vendor/busy.sh"

service() {
  systemd-run -q -p WorkingDirectory=/scratch --unit "$1" "$(command -v agent)" "${@:2}"
  await has_link "$1"
}

has_link() {
  grep -qs '^link_type' "/proc/$(systemctl show -P MainPID "$1")"/fdinfo/*
}

configure() {
  install_image
  hostname web-1
  mkdir -p /etc/ktrail /usr/lib/ktrail
  mount --bind "$(dirname "$(command -v ktrail)")/.." /usr/lib/ktrail
  cat > /etc/ktrail/ktrail.yaml << END
store: /var/lib/ktrail
listen: 127.0.0.1:9977
expected_hooks:
  - {unit: [vfsstat.service, execsnoop.service], mechanism: [bpf, ftrace, kprobe, tracepoint]}
  - {mechanism: livepatch, owner: kt_patch, required: true}
expected_modules:
  - {in_tree: true}
  - {name: kt_patch}
END
}

before_the_recorder() {
  insmod "$MODULES/kt_patch.ko"
  await patch_settled kt_patch
  service execsnoop execsnoop-libbpf
}

routine() {
  service vfsstat vfsstat-libbpf 3600
  modprobe dummy
}

# A leftover job probes two functions for three seconds. One of them is livepatched.
incident() {
  systemd-run -q -p Type=oneshot -p WorkingDirectory=/scratch --unit nightly-debug "$(command -v agent)" bpftrace -e \
    'kprobe:version_proc_show, kprobe:vfs_unlink { @[probe] = count(); } interval:s:3 { exit(); }'
}
