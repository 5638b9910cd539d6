package dev.ktrail.journal.checkpoint;

import dev.ktrail.format.Recent;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ModulesFound;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.format.perf.BpfEvent;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TextPoke;
import java.util.HashSet;
import java.util.Set;

/** Keeps what rebuilds the kernel's text, its dynamic symbols and BPF programs, and who changed them. */
final class ChangeCompactor implements Compactor {
    /** As many as a decoder remembers, because the recorder counts on that and does not repeat them. */
    private static final int MAX_IDENTITIES = 8192;
    /** A read of the kernel may be published well after it began, so a change is not judged at once. */
    private static final long GRACE_NS = 10_000_000_000L;

    private final Snapshots snapshots = new Snapshots();
    private final Histories sites = new Histories(snapshots);
    private final Histories symbols = new Histories(snapshots);
    private final Histories programs = new Histories(new Snapshots());
    private final Modules modules = new Modules(snapshots, this::release);
    private final Recent<Integer, Kept> identities = new Recent<>(MAX_IDENTITIES);
    private final BlindSpot blindSpot = new BlindSpot();
    private long lastFoldedNs = Long.MIN_VALUE;
    private long trimmedBeforeNs = Long.MIN_VALUE;

    @Override
    public void fold(Kept item) {
        lastFoldedNs = Math.max(lastFoldedNs, item.timeNs);
        if (item.fact != null) {
            fold(item, item.fact);
            return;
        }
        PerfRecord record = item.view();
        item.identity = identities.get(record.tid());
        switch (record.type()) {
            case RecordType.TEXT_POKE -> poked(item, TextPoke.of(record));
            case RecordType.KSYMBOL -> announced(item, Ksymbol.of(record));
            case RecordType.BPF_EVENT -> {
                BpfEvent event = BpfEvent.of(record);
                programs.toggled(event.programId(), item, event.kind() == BpfEvent.LOAD);
            }
            case RecordType.SAMPLE -> modules.event(item);
            case RecordType.LOST -> blindSpot.lost(item.timeNs);
            default -> {}
        }
    }

    @Override
    public void advance(long markNs) {
        long beforeNs = markNs - GRACE_NS;
        if (lastFoldedNs >= trimmedBeforeNs && beforeNs >= trimmedBeforeNs + GRACE_NS) {
            trimmedBeforeNs = beforeNs;
            sites.trim(beforeNs, blindSpot.exists());
            symbols.trim(beforeNs, false);
            programs.trim(beforeNs, false);
        }
    }

    @Override
    public void collect(Set<Kept> into) {
        Set<Kept> items = new HashSet<>();
        sites.collect(items);
        symbols.collect(items);
        programs.collect(items);
        modules.collect(items);
        into.addAll(items);
        into.addAll(identities.values());
        for (Kept item : items) {
            if (item.identity != null) {
                into.add(item.identity);
            }
        }
    }

    private void fold(Kept item, Fact fact) {
        if (fact instanceof ProcessIdentity identity) {
            identities.put(identity.tid(), item);
        } else if (fact instanceof ModulesFound found) {
            modules.found(item, found.modules(), found.read());
        } else if (fact instanceof ModuleTable table) {
            modules.listed(item, table);
        } else {
            snapshots.fold(fact);
            blindSpot.fold(item.timeNs, fact);
        }
    }

    private void poked(Kept item, TextPoke poke) {
        sites.changed(poke.address(), item, poke.oldBytes(), poke.newBytes(), blindSpot.exists());
        if (poke.newBytes().length == 0) {
            sites.release(poke.address(), poke.address() + poke.oldBytes().length, Long.MAX_VALUE);
        }
    }

    private void announced(Kept item, Ksymbol symbol) {
        symbols.toggled(symbol.address(), item, !symbol.unregister());
        if (symbol.unregister()) {
            release(symbol.address(), symbol.address() + symbol.length(), Long.MAX_VALUE);
        }
    }

    /** Stated lengths can reach into a neighbour: on Linux 6.1, every BPF trampoline claims a page. */
    private void release(long start, long end, long beforeNs) {
        sites.release(start, symbols.nextPresent(start, end), beforeNs);
    }
}
