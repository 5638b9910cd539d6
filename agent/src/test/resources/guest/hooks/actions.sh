#!/bin/bash
# Ways to hook the kernel, for scripts that run in a guest. The caller sets OUT, and MODULES to the built test modules.

TRACING=/sys/kernel/tracing
KPROBES=/sys/kernel/debug/kprobes/list
step=0

# Starting a program is dear under emulation, so this waits on a pipe that stays silent.
exec {silence}<> <(:)
pause() {
  read -rt "$1" -u "$silence" || true
}

# Waits for a command to succeed.
await() {
  local deadline=$((SECONDS + 360))
  until "$@"; do
    ((SECONDS < deadline)) || { echo "timed out waiting for: $*" >&2; return 1; }
    pause 0.3
  done
}

now() {
  local stamp=$EPOCHREALTIME
  TZ=UTC0 printf '%(%FT%T)T.%sZ\n' "${stamp%.*}" "${stamp#*.}"
}

# as NAME COMMAND...: runs the command in a process of that name, and notes its pid in $OUT/actors.
as() {
  (
    printf %s "$1" > /proc/self/comm
    echo "$1 $BASHPID" >> "$OUT/actors"
    "${@:2}"
  )
}

# Saves the kernel's own lists and the time as $OUT/steps/NN-NAME.
snapshot() {
  local dir patch
  printf -v dir '%s/steps/%02d-%s' "$OUT" "$step" "$1"
  step=$((step + 1))
  mkdir -p "$dir"
  cat "$TRACING/enabled_functions" > "$dir/enabled_functions"
  cat "$KPROBES" > "$dir/kprobes"
  for patch in /sys/kernel/livepatch/*/; do
    [[ ! -d $patch ]] || printf '%s\n' "$patch"*/*,*
  done > "$dir/livepatches"
  now > "$dir/time"
}

# trace_functions DIRECTORY FUNCTION...: the function tracer of the top level or of an instance.
trace_functions() {
  echo "${*:2}" > "$1/set_ftrace_filter"
  echo function > "$1/current_tracer"
}

# trace_graph FUNCTION...
trace_graph() {
  echo "$*" > "$TRACING/set_ftrace_filter"
  echo function_graph > "$TRACING/current_tracer"
}

trace_nothing() {
  echo nop > "$1/current_tracer"
}

# add_kprobe p|r NAME LOCATION
add_kprobe() {
  echo "$1:kt/$2 $3" >> "$TRACING/kprobe_events"
  echo 1 > "$TRACING/events/kt/$2/enable"
}

# Probes the instruction after the ftrace site, which ends at +5, or at +9 after an endbr64.
add_inner_kprobe() {
  echo "p:kt/$1 $2+5" 2> /dev/null >> "$TRACING/kprobe_events" || echo "p:kt/$1 $2+9" >> "$TRACING/kprobe_events"
  echo 1 > "$TRACING/events/kt/$1/enable"
}

remove_kprobe() {
  echo 0 > "$TRACING/events/kt/$1/enable"
  echo "-:kt/$1" >> "$TRACING/kprobe_events"
}

# set_value FILE VALUE
set_value() {
  echo "$2" > "$1"
}

# start_fentry NAME FUNCTION: leaves a program of that name attached, with its loader's pid in $OUT/NAME.pid.
start_fentry() {
  "$MODULES/kt_attach" "$1" fentry "$2" > "$OUT/$1.log" 2>&1 &
  echo $! > "$OUT/$1.pid"
  echo "$1 $!" >> "$OUT/actors"
  await is_direct "$2"
}

stop_fentry() {
  local pid
  pid=$(< "$OUT/$1.pid")
  kill -TERM "$pid"
  wait "$pid" || true
  await not is_direct "$2"
}

is_direct() {
  grep -q "^$1 (.* D" "$TRACING/enabled_functions"
}

not() {
  ! "$@"
}

patch_settled() {
  [[ $(< "/sys/kernel/livepatch/$1/transition") == 0 ]]
}

# load_module NAME [PARAMETER...]
load_module() {
  exec insmod "$MODULES/$1.ko" "${@:2}"
}

disable_patch() {
  as "un-$1" set_value "/sys/kernel/livepatch/$1/enabled" 0
  await test ! -e "/sys/kernel/livepatch/$1"
}

unload_module() {
  await rmmod "$1" 2> /dev/null
}
