#!/bin/bash
# What RandomAttachmentsIT does in a guest, one function a call: steps.sh FUNCTION ARGUMENT...
set -eu
OUT=/scratch/run
# shellcheck source=agent/src/test/resources/guest/hooks/actions.sh
source "${0%/*}/../hooks/actions.sh"

# Prints the offset of the instruction after a function's ftrace site, which an endbr64 may precede.
inner_offset() {
  if echo 'p:kt/trial vfs_mkdir+5' 2> /dev/null >> "$TRACING/kprobe_events"; then
    echo '-:kt/trial' >> "$TRACING/kprobe_events"
    echo 5
  else
    echo 9
  fi
}

is_gone() {
  local stat
  ! read -r stat 2> /dev/null < "/proc/$1/stat" || [[ $stat == *') Z '* ]]
}

is_ready() {
  [[ $(< "$OUT/$1.log") == *"$2"* ]]
}

# join NAME READY COMMAND...: runs the command until it prints READY, or with none to its end.
# Prints the times before and after, its pid, its output, and the ids of the programs that it holds.
join() {
  local name=$1 ready=$2 pid
  shift 2
  : > "$OUT/$name.log"
  now
  "$@" >> "$OUT/$name.log" 2>&1 &
  pid=$!
  if [[ $ready ]]; then
    until is_ready "$name" "$ready" || is_gone "$pid"; do pause 0.05; done
    is_ready "$name" "$ready"
  else
    wait "$pid"
  fi || { cat "$OUT/$name.log" >&2; return 1; }
  now
  echo "$pid"
  echo "$(< "$OUT/$name.log")"
  [[ ! $ready ]] || grep -h '^prog_id:' "/proc/$pid/fdinfo/"* || true
}

# named NAME COMMAND...
named() {
  printf %s "$1" > /proc/self/comm
  "${@:2}"
}

end_process() {
  kill -TERM "$1"
  await is_gone "$1"
}

# unpin PATH PROGRAM_ID. The kernel takes the link down later, and the program after it.
unpin() {
  rm "$1"
  await not agent bpftool prog show id "$2" > /dev/null 2>&1
}

# add_instance NAME FUNCTION...
add_instance() {
  mkdir "$TRACING/instances/$1"
  trace_functions "$TRACING/instances/$1" "${@:2}"
}

remove_instance() {
  trace_nothing "$TRACING/instances/$1"
  rmdir "$TRACING/instances/$1"
}

remove_graph() {
  trace_nothing "$TRACING"
}

# add_event p|r|f NAME LOCATION
add_event() {
  echo "$1:kt/$2 $3" >> "$TRACING/dynamic_events"
  echo 1 > "$TRACING/events/kt/$2/enable"
}

remove_event() {
  echo 0 > "$TRACING/events/kt/$1/enable"
  echo "-:kt/$1" >> "$TRACING/dynamic_events"
}

# oracles FOLDER: saves what bpftool and the kernel list, and then the time. Prints bpftool's pid.
oracles() {
  mkdir -p "$1"
  printf '%s show\n' link perf prog | agent bpftool -j -f batch file - > "$1/bpftool.json" &
  wait $!
  echo $!
  echo "$(< "$TRACING/enabled_functions")" > "$1/enabled_functions"
  echo "$(< "$KPROBES")" > "$1/kprobes"
  now > "$1/time"
}

"$@"
