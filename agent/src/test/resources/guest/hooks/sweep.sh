#!/bin/bash
# What an ordinary host does to its kernel, while ktrail records: it loads Debian's modules, switches every tracepoint
# on and off, and runs agents.
#
#   sweep.sh OUT TOOLS
#
# TOOLS holds kt_attach.
set -eu
OUT=$1 TOOLS=$2
# shellcheck source=agent/src/test/resources/guest/hooks/actions.sh
source "$(dirname "$0")/actions.sh"
mkdir -p "$OUT"
touch "$OUT/stderr"

# These are traced while they load, so that the kernel pokes every function of theirs, init code included.
TRACED=(veth macvlan loop tun vxlan)
OTHERS=(ext4 nf_tables kvm nf_conntrack nf_nat bridge 8021q vfat squashfs isofs dm_mod md_mod ipip ip_gre wireguard
  xfrm_user tcp_bbr sch_fq cls_bpf virtio_net virtio_blk scsi_mod sd_mod nvme sunrpc xt_conntrack zram fuse bonding
  configfs binfmt_misc sch_htb)

# run NAME READY COMMAND...: leaves the command running once it has printed READY.
run() {
  "${@:3}" > "$OUT/$1.log" 2>&1 &
  running+=($!)
  echo "$1 $!" >> "$OUT/actors"
  await grep -q "$2" "$OUT/$1.log"
}

# With no vendor's files, every poke in a module has to be accounted for by its record.
# shellcheck disable=SC2016 # for the inner shell
without_files=(unshare --mount sh -c 'mount -t tmpfs none /lib/modules && exec "$@"' sh)

is_verifying() {
  curl -fsS 127.0.0.1:9977/metrics | grep -q '^ktrail_verified_bytes'
}

"${without_files[@]}" ktrail record -o "$OUT/rec" --listen 9977 --verify-interval 20s --change-ring-size 16M \
  > "$OUT/live" 2> "$OUT/stderr" &
recorder=$!
await grep -q 'recording to' "$OUT/stderr"

trace_functions "$TRACING" vfs_mknod "${TRACED[@]/#/*:mod:}"
await grep -q vfs_mknod "$OUT/live"
await is_verifying
# Under emulation kallsyms takes seconds to read, and a poke waits only so long for its name.
chrt --idle 0 modprobe -a "${TRACED[@]}"
await grep -q "module  ${TRACED[-1]}" "$OUT/live"
cut -d' ' -f1,2 "$TRACING/enabled_functions" > "$OUT/traced"
trace_nothing "$TRACING"
modprobe -a "${OTHERS[@]}"
cat /proc/modules > "$OUT/modules"

echo 0 > "$TRACING/tracing_on"
echo 1 > "$TRACING/events/enable"
echo 0 > "$TRACING/events/enable"

running=()
run vfsstat TIME agent stdbuf -oL vfsstat-libbpf 10000
run execsnoop PCOMM agent stdbuf -oL execsnoop-libbpf
run tcpconnect COMM agent stdbuf -oL tcpconnect-libbpf
run bpftrace ATTACHED agent env __BPFTRACE_NOTIFY_PROBES_ATTACHED=1 \
  bpftrace -e 'fexit:vfs_unlink { @a++ } kretprobe:vfs_link { @b++ } tracepoint:ext4:ext4_sync_fs { @c++ }'
run fexit attached "$TOOLS/kt_attach" kt_fexit fexit vfs_unlink
ip link add kt0 type veth peer name kt1
for link in kt0 kt1; do
  run "xdp-$link" attached "$TOOLS/kt_attach" kt_xdp xdp "$(< "/sys/class/net/$link/ifindex")"
done
for pid in "${running[@]}"; do
  kill -TERM "$pid"
  wait "$pid" || true
done

"${without_files[@]}" ktrail verify "$OUT/rec" --format json > "$OUT/verify"
kill -TERM "$recorder"
wait "$recorder"
dmesg > "$OUT/dmesg"
