package dev.ktrail.format.fact;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What keeps attachments alive: descriptors, and files in bpffs.
 *
 * @param links an entry for each process that has a link open. Without {@link HookTables}, also those that none has,
 *     and the programs of perf descriptors, in the words of a link's fdinfo
 * @param pins null if they could not be looked up
 * @param events only with {@link HookTables}, and only those of its probes
 */
public record HookHolders(
        List<HookInventory.BpfLink> links, @Nullable List<Pin> pins, List<PerfDescriptor> events) {
    /** A link's file in bpffs. */
    public record Pin(long link, String path) {}

    /**
     * An open perf event.
     *
     * @param event what a {@link HookTables.Probe} of it has as its own {@code event}
     * @param id no other event of this boot has it
     * @param program the id of the BPF program that it runs
     */
    public record PerfDescriptor(
            ProcessIdentity holder,
            long event,
            long id,
            @Nullable Long program) {}
}
