#!/bin/bash
# Has real agents, modules and tracefs users share sites while ktrail records, and restarts it between. Each step saves
# the kernel's lists and bpftool's.
#
#   agents.sh OUT MODULES [no-kcore]
#
# MODULES also holds kt_attach.
set -eu
OUT=$1 MODULES=/scratch/tools
# Paths end up in the capture, which is the same whoever makes it.
cp -r "$2" "$MODULES"
# shellcheck source=agent/src/test/resources/guest/hooks/actions.sh
source "$(dirname "$0")/actions.sh"
mkdir -p "$OUT"
[[ ${3-} != no-kcore ]] || mount --bind /dev/null /proc/kcore
CONTAINER=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
printf 'expected_hooks:\n  - exe: "*/vfsstat-libbpf"\n' > "$OUT/ktrail.yaml"

start_recorder() {
  : > "$OUT/stderr"
  ktrail record -o "$OUT/rec" --append --config "$OUT/ktrail.yaml" --reconcile-interval 1s --verify-interval 0 "$@" \
    >> "$OUT/live" 2> "$OUT/stderr" &
  recorder=$!
  await grep -q 'ktrail: recording' "$OUT/stderr"
}

stop() {
  kill -TERM "$1"
  wait "$1" || true
}

# What causes no poke may have no line, so this goes by time: several of the recorder's intervals.
settle() {
  pause 5
  local listing
  for listing in link perf; do agent bpftool -j "$listing" show > "$OUT/$1-$listing.json"; done
  snapshot "$1"
}

# service NAME CGROUP COMMAND...: leaves an agent running in a cgroup, with its pid in $started.
service() {
  mkdir -p "/sys/fs/cgroup/$2"
  (
    echo "$BASHPID" > "/sys/fs/cgroup/$2/cgroup.procs"
    exec agent "${@:3}" > "$OUT/$1.log" 2>&1
  ) &
  started=$!
  echo "$1 $started" >> "$OUT/actors"
}

has_links() {
  (($(grep -ls '^link_type' "/proc/$1/fdinfo/"* | wc -l) >= $2))
}

# attach NAME WAY TARGET [OPTION...]
attach() {
  "$MODULES/kt_attach" "${@:4}" "$1" "$2" "$3" > "$OUT/$1.log" &
  echo "$1 $!" >> "$OUT/actors"
  await grep -q attached "$OUT/$1.log"
}

for instance in one two graph; do mkdir "$TRACING/instances/$instance"; done
trace_functions "$TRACING/instances/one" vfs_readlink
trace_functions "$TRACING/instances/two" vfs_readlink
start_recorder -e kprobe:vfs_statfs -e kretprobe:vfs_statfs
as stranger add_kprobe p stranger vfs_statfs
settle start

service vfsstat system.slice/vfsstat.service vfsstat-libbpf 3600
vfsstat=$started
await has_links "$vfsstat" 8
settle vfsstat
service bpftrace "system.slice/docker-$CONTAINER.scope" \
  bpftrace -e 'fentry:vfs_read { @reads = count(); } fentry:vfs_unlink { @unlinks = count(); }'
bpftrace=$started
await has_links "$bpftrace" 2
settle bpftrace

as first add_kprobe p first vfs_truncate
settle first-kprobe
as second add_kprobe p second vfs_truncate
settle second-kprobe
as remover remove_kprobe first
settle first-kprobe-gone

as insmod-kprobe load_module kt_kprobe function=vfs_fallocate
as insmod-tracepoint load_module kt_tracepoint tracepoint=sched_process_exit
as insmod-fprobe load_module kt_fprobe function=vfs_mknod on_return=1
settle modules
echo 'f:kt/fprobe vfs_mknod%return' >> "$TRACING/dynamic_events"
echo 1 > "$TRACING/events/kt/fprobe/enable"
echo vfs_symlink > "$TRACING/set_ftrace_filter"
echo vfs_symlink > "$TRACING/instances/graph/set_ftrace_filter"
as graph set_value "$TRACING/current_tracer" function_graph
pause 3
as other-graph set_value "$TRACING/instances/graph/current_tracer" function_graph
settle subops

attach by_link kprobe vfs_link
attach by_perf kretprobe vfs_link --ioctl
attach multi kprobe_multi vfs_link,vfs_rename
attach on_exit fexit vfs_rename
attach guard lsm path_mkdir
attach replacer freplace kt_part
[[ $(uname -r) != 7.* ]] || attach many tracing_multi vfs_rename,vfs_setxattr
attach event tracepoint sched:sched_process_exit
attach call tracepoint syscalls:sys_enter_chroot --ioctl
attach raw raw_tracepoint sched_process_exit
attach user uprobe kt_first
attach user_perf uprobe kt_second --ioctl
attach users uprobe_multi kt_first,kt_second
attach left_behind fentry vfs_removexattr --pin /sys/fs/bpf/left_behind
as insmod-patch load_module kt_patch
await patch_settled kt_patch
settle peak

stop "$recorder"
disable_patch kt_patch
add_kprobe p meanwhile vfs_getxattr
modprobe dummy numdummies=0
start_recorder
settle restarted

stop "$vfsstat"
settle vfsstat-gone
stop "$bpftrace"
settle bpftrace-gone
stop "$recorder"
