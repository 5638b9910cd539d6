package dev.ktrail.model.text;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;

/** A seeded walk through the ways of patching a kernel, as a script over guest/hooks/actions.sh. */
final class RandomActions {
    /** Each step switches one of these on or off. Several share a function, so that sites are retargeted. */
    private static final List<Switch> PATCHES = List.of(
            new Switch("trace_functions $TRACING 'vfs_*' 'tcp_v4_*'", "trace_nothing $TRACING"),
            new Switch(
                    "mkdir $TRACING/instances/kt; trace_functions $TRACING/instances/kt vfs_mkdir vfs_unlink",
                    "rmdir $TRACING/instances/kt"),
            new Switch("add_kprobe p entry vfs_mkdir", "remove_kprobe entry"),
            new Switch("add_kprobe r exit vfs_unlink", "remove_kprobe exit"),
            new Switch("add_inner_kprobe inner vfs_mkdir", "remove_kprobe inner"),
            new Switch("add_inner_kprobe other vfs_link", "remove_kprobe other"),
            file("$TRACING/events/alarmtimer/enable"),
            file("$TRACING/events/sched/sched_process_exec/enable"),
            file("/proc/sys/kernel/sched_schedstats"),
            new Switch(
                    "echo 0 > /proc/sys/debug/kprobes-optimization", "echo 1 > /proc/sys/debug/kprobes-optimization"),
            new Switch("modprobe dummy", "rmmod dummy"),
            new Switch("insmod $OPS function=vfs_unlink", "rmmod kt_ops"),
            new Switch(
                    "insmod $PATCH; await patch_settled kt_patch", "disable_patch kt_patch; unload_module kt_patch"));

    private static final Switch SECOND_CPU = file("/sys/devices/system/cpu/cpu1/online");

    private final Random random;
    private final Set<Switch> on = new HashSet<>();

    private record Switch(String on, String off) {}

    RandomActions(long seed) {
        random = new Random(seed);
    }

    /** Every patch {@code rounds} times, in a random order. */
    String patches(int rounds, int hotplugs) {
        List<Switch> steps = new ArrayList<>(Collections.nCopies(hotplugs, SECOND_CPU));
        Collections.nCopies(rounds, PATCHES).forEach(steps::addAll);
        PATCHES.stream().filter(_ -> random.nextInt(3) == 0).forEach(steps::add);
        Collections.shuffle(steps, random);
        return steps.stream().map(this::flip).collect(Collectors.joining("\n"));
    }

    private String flip(Switch patch) {
        if (on.add(patch)) {
            return patch.on();
        }
        on.remove(patch);
        return patch.off();
    }

    private static Switch file(String path) {
        return new Switch("echo 1 > " + path, "echo 0 > " + path);
    }
}
