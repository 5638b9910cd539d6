package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The kernel's own lists of what is hooked. One is published at the start, after every gap, after pokes have settled,
 * and whenever a periodic read finds a change. It takes effect from just before its read, so a site that is poked
 * during the read may be listed as it was before or after. Null means unreadable.
 *
 * @param revision how often the lists have changed in this run
 * @param repeat whether they are the same as in the inventory before
 * @param enabledFunctions tracefs {@code enabled_functions}
 * @param kprobes debugfs {@code kprobes/list}
 * @param kprobesEnabled debugfs {@code kprobes/enabled}
 * @param ftraceEnabled the sysctl {@code kernel.ftrace_enabled}
 * @param ftraceFailed whether ftrace has shut itself down after an anomaly, which lasts until reboot
 * @param livepatches empty also on a kernel without livepatch
 * @param bpfLinks those that hook functions, in recordings that have no {@code holders}
 * @param tables the {@link HookTables}
 * @param holders the {@link HookHolders}
 * @param otherPrograms the BPF programs loaded since the inventory before that are still there, and whose type attaches
 *     to networks, cgroups or the like, where ktrail does not look
 */
public record HookInventory(
        ReadTime read,
        Trigger trigger,
        int revision,
        boolean repeat,
        @Nullable Blob enabledFunctions,
        @Nullable Blob kprobes,
        @Nullable Boolean kprobesEnabled,
        @Nullable Boolean ftraceEnabled,
        @Nullable Boolean ftraceFailed,
        @Nullable List<Livepatch> livepatches,
        List<BpfLink> bpfLinks,
        @Nullable Blob tables,
        @Nullable Blob holders,
        @Nullable List<Long> otherPrograms)
        implements KernelFact {

    /** Why the lists were read. */
    public enum Trigger {
        START,
        GAP,
        RECORDS,
        INTERVAL
    }

    /**
     * A directory of /sys/kernel/livepatch, named after its module.
     *
     * @param replace whether it replaces all other patches; null before Linux 6.11
     */
    public record Livepatch(
            String name,
            boolean enabled,
            boolean transition,
            @Nullable Boolean replace,
            List<PatchedFunction> functions) {}

    /**
     * A function that a livepatch replaces.
     *
     * @param object {@code vmlinux} or a module
     * @param sympos which symbol of that name in the object, from 1
     */
    public record PatchedFunction(String object, String name, int sympos) {}

    /**
     * A BPF link.
     *
     * @param holder a process that has it open; null if it is only pinned
     * @param fdinfo its /proc/PID/fdinfo lines from {@code link_type} on, with {@code prog_tag} and, for a
     *     trampoline, {@code target_obj_id} and {@code target_btf_id}
     * @param target the kernel function that {@code target_btf_id} names; looked up only without tracefs
     */
    public record BpfLink(
            @Nullable ProcessIdentity holder,
            String fdinfo,
            @Nullable String target) {}

    @Override
    public String checkpointKey() {
        return "hooks";
    }
}
