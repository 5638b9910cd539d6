#!/bin/bash
# Hooks the kernel in every way while ktrail records, and saves the kernel's own lists after each step.
#
#   scenario.sh OUT MODULES
#
# MODULES holds kt_attach and, unless lockdown would refuse them or there were no headers to build them, the test modules.
set -eu
OUT=$1 MODULES=$2
# shellcheck source=agent/src/test/resources/guest/hooks/actions.sh
source "$(dirname "$0")/actions.sh"
mkdir -p "$OUT"
touch "$OUT/live" "$OUT/stderr" "$OUT/missed"
INSTANCE=$TRACING/instances/kt

printed() {
  local text
  IFS= read -rd '' text < "$OUT/$1" || true
  [[ $text == *"$2"* ]]
}

# seen NAME TEXT: ends a step once the live timeline has told of it. A miss is noted, and the rest still runs.
seen() {
  local deadline=$((SECONDS + 120))
  until printed live "$2"; do
    ((SECONDS < deadline)) || { echo "$2" >> "$OUT/missed"; break; }
    pause 0.2
  done
  snapshot "$1"
}

has_modules() {
  [[ -e $MODULES/kt_ops.ko ]]
}

brief_kprobe() {
  add_kprobe p brief vfs_statfs
  snapshot brief
  pause 0.2
  remove_kprobe brief
}

as early add_kprobe p early vfs_rmdir
as early add_inner_kprobe early_inner vfs_symlink
mkdir "$TRACING/instances/early" "$INSTANCE"
as early trace_functions "$TRACING/instances/early" vfs_rmdir vfs_readlink

echo 'expected_hooks: [{mechanism: kprobe}, {mechanism: bpf}, {mechanism: livepatch}]' > "$OUT/ktrail.yaml"
ktrail record -o "$OUT/rec" --config "$OUT/ktrail.yaml" --listen 19976 --reconcile-interval 1s > "$OUT/live" 2> "$OUT/stderr" &
recorder=$!
await printed stderr 'ktrail: recording'
await printed stderr 'at the start'
snapshot baseline

as tracer trace_functions "$TRACING" vfs_mkdir vfs_link
seen tracer 'by tracer'
as instance trace_functions "$INSTANCE" vfs_link vfs_unlink
seen instance 'by instance'
as third add_kprobe p third vfs_link
seen kprobe-on-shared '+ kprobe  vfs_link'
as entry add_kprobe p entry vfs_truncate
as retprobe add_kprobe r ret vfs_fallocate
as inner add_inner_kprobe inner vfs_mkdir
seen kprobes '+ kprobe  vfs_mkdir+0x'
as silent add_kprobe r silent vfs_truncate
seen second-kprobe-with-no-poke 'now 2 attachments  inferred'
as brief brief_kprobe
seen brief-gone '- kprobe  vfs_statfs'
start_fentry renames vfs_rename
seen fentry '+ bpf  vfs_rename'
as on-bpf add_kprobe p on_bpf vfs_rename
as tracepoint set_value "$TRACING/events/alarmtimer/alarmtimer_start/enable" 1
seen tracepoint 'tracepoint alarmtimer_start on'
if has_modules; then
  as insmod-ops load_module kt_ops guarded=1
  seen module-ops '+ ftrace  vfs_mknod'
  as insmod-patch load_module kt_patch
  seen livepatch 'kt_patch enabled'
  as on-patch add_kprobe p on_patch version_proc_show
  as insmod-next load_module kt_patch_next
  seen stacked-livepatch 'kt_patch_next enabled'
fi
modprobe dummy numdummies=0
as in-module add_kprobe p in_module dummy:dummy_setup
as in-module add_inner_kprobe in_module_inner dummy:dummy_get_stats64
seen peak '+ kprobe  dummy_get_stats64+0x'
ktrail hooks --format json > "$OUT/running.json"
grep -F ftrace_trampoline /proc/kallsyms > "$OUT/kallsyms-at-peak"

rmmod dummy
seen module-gone '- module  dummy'
remove_kprobe in_module
remove_kprobe in_module_inner
if has_modules; then
  disable_patch kt_patch_next
  seen unstacked 'kt_patch_next disabled'
  remove_kprobe on_patch
  disable_patch kt_patch
  seen unpatched 'kt_patch disabled'
  unload_module kt_patch_next
  unload_module kt_patch
  unload_module kt_ops
fi
as un-on-bpf remove_kprobe on_bpf
stop_fentry renames vfs_rename
as un-inner remove_kprobe inner
seen fewer '- kprobe  vfs_mkdir+0x'

# A module joins a site that is already shared, and leaves it: no poke there either time.
if has_modules; then
  as insmod-silent load_module kt_ops function=vfs_link
  seen silent-ops '-> kt_ops_callback [kt_ops]  now 3 attachments'
  unload_module kt_ops
  seen silent-ops-gone '- ftrace  vfs_link'
fi

# Function graph has one site to itself, and joins the function tracer at another.
as un-tracer trace_nothing "$TRACING"
seen tracer-gone 'by un-tracer'
as graph trace_graph vfs_getattr vfs_unlink
seen graph 'by graph'
curl -fsS 127.0.0.1:19976/metrics > "$OUT/metrics-at-graph"
as un-graph trace_nothing "$TRACING"
seen graph-gone 'by un-graph'
as un-instance trace_nothing "$INSTANCE"
seen instance-gone 'by un-instance'

# The newest kernels refuse this.
if as ftrace-off set_value /proc/sys/kernel/ftrace_enabled 0 2> /dev/null; then
  seen ftrace-off 'ftrace is off'
  as ftrace-on set_value /proc/sys/kernel/ftrace_enabled 1
  seen ftrace-on 'ftrace is enabled'
fi

kill -TERM "$recorder"
wait "$recorder"
dmesg > "$OUT/dmesg"
