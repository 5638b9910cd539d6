#!/bin/bash
# Makes a guest a full host, and copies all that an idle recorder reads of it. OUT and TOOLS are as for busy.sh.
#
#   full_host.sh ROOT KCORE_COPY IDLERS
set -eu
vendor=$(dirname "$0")/../guest/vendor
# shellcheck source=agent/src/test/resources/guest/vendor/busy.sh
source "$vendor/busy.sh"
ROOT=$1

install_image
load_modules
modprobe -a xfs overlay nft_ct nft_nat ip_set ip_vs geneve dummy tcp_diag udp_diag xt_mark xt_comment br_netfilter \
  xt_addrtype xt_MASQUERADE xt_multiport nft_compat nft_reject_inet raid1 dm_crypt
hook_everything
number=0
for function in $(grep -E '^vfs_[a-z_]+$' "$TRACING/available_filter_functions" | head -n 60); do
  echo "p:host/p$((number++)) $function"
done >> "$TRACING/kprobe_events"
echo 1 > "$TRACING/events/host/enable"
agent bpftrace -e 'tracepoint:ext4:* { @ = count(); } interval:s:1 { printf("attached\n"); }' > "$OUT/agent.log" 2>&1 &
await grep -qx attached "$OUT/agent.log"
"$3" 2000 > "$OUT/idlers.log" 2>&1 &
await grep -q forked "$OUT/idlers.log"

bash "$vendor/capture.sh" "$ROOT" "$2"
files=$(mktemp -dp /scratch)
holders=$(find /proc/[0-9]*/fd -lname 'anon_inode:*' -printf '%h\n' 2> /dev/null | sort -u | cut -d/ -f3)
{
  printf '%s\n' "$TRACING/enabled_functions" /sys/kernel/debug/kprobes/{list,enabled} /proc/sys/kernel/ftrace_enabled \
    /sys/kernel/uevent_seqnum
  find /sys/kernel/livepatch -type f -readable ! -name force
  find /sys/module/*/{initstate,taint}
  for pid in $holders; do find "/proc/$pid/fdinfo" "/proc/$pid/task/$pid/stat" -type f; done
} | xargs cp --parents -t "$files"
find /sys/module /sys/kernel/livepatch -maxdepth 3 -type d \( -path '/sys/kernel/*' -o ! -path '/sys/module/*/*' \) \
  -printf "$files%p\n" | xargs mkdir -p
tar -cf "$ROOT/lists.tar" -C "$files" .
# A process that ends meanwhile is no matter.
tar -cf "$ROOT/descriptors.tar" --ignore-failed-read -C / /proc/[0-9]*/fd 2> /dev/null || true
