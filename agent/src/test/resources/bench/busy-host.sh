#!/bin/bash
# Records a host with 200 standing attachments through one round of changes, which leaves it as it was.
#
#   busy-host.sh OUT TOOLS
set -eu
OUT=$1 TOOLS=$2
# shellcheck source=agent/src/test/resources/guest/vendor/busy.sh
source "$(dirname "$0")/../guest/vendor/busy.sh"
mkdir -p "$OUT"

# Each change gets a reading of its own, as when they are minutes apart.
change() {
  "$@"
  pause 2
}

detach() {
  kill -TERM "$1"
  wait "$1" || true
}

# Lets the recorder catch up, and saves the lists.
rest() {
  pause 8
  snapshot "$1"
}

load_modules
mapfile -t functions < <(grep -E '^(ext4|nf|vxlan|fuse)_\w+ ' "$TRACING/available_filter_functions" |
  cut -d' ' -f1 | sort | uniq -u | head -n 60)
mkdir "$TRACING/instances/standing"
trace_functions "$TRACING/instances/standing" "${functions[@]}"
for function in $(grep -E '^__ia32_sys_\w+$' "$TRACING/available_filter_functions" | sort | uniq -u | head -n 132); do
  echo "p:standing/k$function $function" >> "$TRACING/kprobe_events"
done
echo 1 > "$TRACING/events/standing/enable"
for function in mkdir rmdir unlink rename link symlink mknod truncate; do
  attach "on_$function" fentry "vfs_$function"
done

# Comparing the code with its files would take an emulated CPU minutes.
ktrail record -o "$OUT/rec" --verify-interval 0 > "$OUT/live" 2> "$OUT/stderr" &
recorder=$!
await grep -q 'ktrail: recording' "$OUT/stderr"
rest before

agents=()
for way in 'fentry vfs_statfs' 'fexit vfs_getxattr' 'kprobe vfs_setxattr' 'raw_tracepoint sched_process_exit'; do
  # shellcheck disable=SC2086 # a way and its target
  change attach "by_${way% *}" $way
  agents+=($!)
done
change as prober add_kprobe p passing vfs_fallocate
change as tracer trace_functions "$TRACING" vfs_readlink
change as loader modprobe dummy numdummies=0
rest peak
for agent in "${agents[@]}"; do change detach "$agent"; done
change as prober remove_kprobe passing
change as tracer trace_nothing "$TRACING"
change as loader rmmod dummy
rest after
detach "$recorder"
