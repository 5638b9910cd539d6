#!/bin/bash
# What ran in a 6.1 guest while examples/format-1 was recorded, under `perf record -a --kcore -k mono -e dummy`.
# The recorder had `-e kprobe:do_mkdirat -e kretprobe:do_mkdirat` and, to keep it small, no /proc/kcore.
T=/sys/kernel/tracing
mkdir $T/instances/demo
echo vfs_rmdir > $T/instances/demo/set_ftrace_filter
echo function > $T/instances/demo/current_tracer
sleep 1
echo nop > $T/instances/demo/current_tracer
rmdir $T/instances/demo
sh -c "echo 'p:brief vfs_mkdir+5' >> $T/kprobe_events; echo 1 > $T/events/kprobes/brief/enable; sleep 0.2
  echo 0 > $T/events/kprobes/brief/enable; echo -:brief >> $T/kprobe_events"
mkdir /scratch/a /scratch/b
mkdir /scratch/a
insmod kt_patch.ko
sleep 4
