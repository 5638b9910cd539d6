package dev.ktrail.inventory;

import dev.ktrail.format.Blob;
import dev.ktrail.format.fact.BlobCodec;
import dev.ktrail.format.fact.HookHolders;
import dev.ktrail.inventory.tables.KernelTables.Walk;
import dev.ktrail.linux.Bpf;
import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.ErrnoException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps the holders of attachments up to date, and searches for them only after something has changed. */
final class HolderWatch {
    private static final int MANY_DESCRIPTORS = 10_000;
    private static final HookHolders NONE = new HookHolders(List.of(), List.of(), List.of());

    private final KernelPaths paths;
    private final TableReader tables;
    private final ExitWatch actors;
    private ExitWatch processes = new ExitWatch();
    private Blob found = BlobCodec.encode(NONE);
    private @Nullable Object searchedFor;
    private boolean holderExited;
    private boolean lookAgain;
    private boolean searchedMany;

    /** @param actors the processes that have changed something, to which holders are added */
    HolderWatch(KernelPaths paths, TableReader tables, ExitWatch actors) {
        this.actors = actors;
        this.paths = paths;
        this.tables = tables;
    }

    /** Whether a holder has gone since the last search. What it held may live on, in a child or a pin. */
    boolean stale() {
        holderExited |= !processes.exited().isEmpty();
        return holderExited;
    }

    /** Whether the last search was costly. */
    boolean searchedMany() {
        return searchedMany;
    }

    /** The {@link HookHolders} of what the tables list. */
    Blob of(Walk walk) {
        boolean changed = !walk.equals(searchedFor);
        searchedFor = walk;
        if (stale() || changed || lookAgain) {
            boolean holdable = !walk.references().isEmpty()
                    || walk.tables().probes().anyMatch(probe -> probe.event() != 0 && probe.stamp() == 0);
            HookHolders holders = holdable ? search(search -> search.of(walk, tables)) : keep(NONE);
            // A link gets its descriptor a moment after it attaches.
            List<HookHolders.Pin> pins = holders.pins();
            lookAgain = changed
                    && holders.links().size() + (pins == null ? 0 : pins.size())
                            < walk.references().size();
        }
        return found;
    }

    /**
     * The {@link HookHolders} where there are no tables.
     *
     * @param programs differs whenever a BPF program may have attached or left with no link
     */
    Blob unaided(long programs, boolean nameTargets) {
        List<Integer> linkIds = linkIds();
        List<?> state = List.of(programs, Optional.ofNullable(linkIds));
        if (stale() || !state.equals(searchedFor)) {
            searchedFor = state;
            search(search -> search.unaided(linkIds, nameTargets));
        }
        return found;
    }

    private HookHolders search(Function<HolderSearch, HookHolders> question) {
        HolderSearch search = new HolderSearch(paths, actors.watched());
        HookHolders holders = keep(question.apply(search));
        for (int pid : search.holders()) {
            processes.watch(pid, Clocks.monotonicNanos());
            actors.watch(pid, Clocks.monotonicNanos());
        }
        searchedMany = search.descriptors() > MANY_DESCRIPTORS;
        return holders;
    }

    private HookHolders keep(HookHolders holders) {
        found = BlobCodec.encode(holders);
        processes = new ExitWatch();
        holderExited = false;
        return holders;
    }

    private @Nullable List<Integer> linkIds() {
        try {
            return paths.isRunning() ? Bpf.linkIds() : null;
        } catch (ErrnoException denied) {
            return null;
        }
    }
}
