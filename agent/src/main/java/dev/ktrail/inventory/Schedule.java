package dev.ktrail.inventory;

import dev.ktrail.format.FactSink;
import dev.ktrail.format.fact.HookInventory.Trigger;
import dev.ktrail.format.fact.TextScan;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides when each read is due. Records bring reads forward; a read's own cost pushes its repetition back, so that
 * no rate of change in the kernel can make the inventory busy.
 */
final class Schedule {
    static final long NEVER = Long.MAX_VALUE;

    private static final long MILLISECOND = 1_000_000;
    /** How long pokes must pause for an action to count as over, and how long to wait for such a pause. */
    private static final long QUIET_NS = 100 * MILLISECOND;

    private static final long PATIENCE_NS = 1000 * MILLISECOND;
    private static final long HOOKS_SPACING_NS = 250 * MILLISECOND;
    private static final long UNDECIDED_MODULE_NS = 250 * MILLISECOND;
    /** A BPF trampoline is announced before it is written. */
    private static final long TRAMPOLINE_DELAY_NS = 20 * MILLISECOND;
    /** A costly read rests this many times its duration: little when something happened, long when nothing did. */
    private static final int BUSY_REST = 10;

    private static final int IDLE_REST = 4000;

    private final Surveyor surveyor;
    private final Signals signals;
    private final @Nullable TextScanner scanner;
    private final LongSupplier clock;

    private long seenChanges;
    private long seenTrampolines;
    private long seenGaps;
    /** The oldest and the newest records that no hook inventory has followed yet. */
    private long burstFromNs = NEVER;

    private long burstToNs;
    private boolean hooksAfterGap;
    private long hooksReadNs;
    private long hooksCostNs;
    private long hooksNotBeforeNs = Long.MIN_VALUE;
    private long trampolinesDueNs = NEVER;
    private long trampolinesNotBeforeNs = Long.MIN_VALUE;
    private long gapDueNs = NEVER;
    private long gapNotBeforeNs = Long.MIN_VALUE;
    /** Modules, livepatches and BPF programs in transit are looked at again ever less often. */
    private long recheckDueNs = NEVER;

    private long recheckDelayNs = QUIET_NS;
    private long modulesDueNs = NEVER;
    private long reconciledNs;
    private long scannedNs;
    private long scanDueNs = NEVER;

    Schedule(Surveyor surveyor, Signals signals, @Nullable TextScanner scanner, LongSupplier clock) {
        this.surveyor = surveyor;
        this.signals = signals;
        this.scanner = scanner;
        this.clock = clock;
        hooksReadNs = clock.getAsLong();
        reconciledNs = hooksReadNs;
        scannedNs = hooksReadNs;
    }

    /** Makes at most one read, the most urgent. Returns when to call again, unless a signal comes first. */
    long step(Inventory.Settings settings) {
        long nowNs = clock.getAsLong();
        noteSignals(nowNs);
        long hooksDueNs = burstFromNs == NEVER
                ? NEVER
                : Math.max(Math.min(burstToNs + QUIET_NS, burstFromNs + PATIENCE_NS), hooksNotBeforeNs);
        long reconcileDueNs = Math.min(recheckDueNs, after(reconciledNs, settings.reconcileInterval()));
        long textDueNs = textDueNs(settings.verifyInterval());
        if (readAwaitedModules()) {
            return nowNs;
        }
        if (trampolinesDueNs <= nowNs) {
            trampolinesDueNs = NEVER;
            surveyor.bpfTrampolines();
            trampolinesNotBeforeNs = rested(nowNs);
        } else if (gapDueNs <= nowNs) {
            afterGap(nowNs);
        } else if (hooksDueNs <= nowNs) {
            afterRecords();
        } else if (modulesDueNs <= nowNs) {
            readModules(null);
        } else if (reconcileDueNs <= nowNs) {
            reconcile();
        } else if (textDueNs <= nowNs && scanner != null) {
            scan(scanner, nowNs);
        } else if (!surveyor.moduleFiles(settings.allSigners())) {
            return Math.min(
                    Math.min(Math.min(trampolinesDueNs, gapDueNs), modulesDueNs),
                    Math.min(hooksDueNs, Math.min(reconcileDueNs, textDueNs)));
        }
        return nowNs;
    }

    /** Makes the reads that the last records still need, if they are cheap. */
    void finish() {
        noteSignals(clock.getAsLong());
        readAwaitedModules();
        surveyor.moduleFiles(false);
        // What changed with no poke since the last reading would otherwise be laid to the gap that follows.
        if (surveyor.hooks().cheap()) {
            readHooks();
        }
    }

    /** Returns whether any output was waiting for them. */
    private boolean readAwaitedModules() {
        try (FactSink.Hold early = signals.takeModuleHold()) {
            if (early != null) {
                readModules(early);
            }
            return early != null;
        }
    }

    private void readModules(FactSink.@Nullable Hold early) {
        recheckIf(surveyor.modules(early));
        modulesDueNs = surveyor.modulesUndecided() ? clock.getAsLong() + UNDECIDED_MODULE_NS : NEVER;
    }

    private void noteSignals(long nowNs) {
        long changes = signals.changes();
        if (changes != seenChanges) {
            seenChanges = changes;
            noteBurst(nowNs);
            recheckDelayNs = QUIET_NS;
            // The long list that caused a rest may be gone.
            hooksNotBeforeNs = Math.min(hooksNotBeforeNs, nowNs + HOOKS_SPACING_NS);
        }
        long trampolines = signals.newTrampolines();
        if (trampolines != seenTrampolines) {
            seenTrampolines = trampolines;
            trampolinesDueNs =
                    Math.min(trampolinesDueNs, Math.max(nowNs + TRAMPOLINE_DELAY_NS, trampolinesNotBeforeNs));
        }
        long gaps = signals.gaps();
        if (gaps != seenGaps) {
            seenGaps = gaps;
            gapDueNs = Math.min(gapDueNs, Math.max(nowNs + QUIET_NS, gapNotBeforeNs));
        }
    }

    private void noteBurst(long nowNs) {
        burstFromNs = Math.min(burstFromNs, nowNs);
        burstToNs = nowNs;
    }

    private void afterGap(long nowNs) {
        gapDueNs = NEVER;
        readModules(null);
        surveyor.dynamicSymbols();
        gapNotBeforeNs = rested(nowNs);
        hooksAfterGap = true;
        noteBurst(nowNs);
        if (scanner != null && !scanner.begun()) {
            scanDueNs = nowNs;
        } else {
            scannedNs = Long.MIN_VALUE;
        }
    }

    private void afterRecords() {
        long restedNs = hooksReadNs + BUSY_REST * hooksCostNs;
        if ((!surveyor.hooks().cheap() || surveyor.hooks().searchedMany()) && clock.getAsLong() < restedNs) {
            hooksNotBeforeNs = restedNs;
        } else {
            readHooks();
        }
    }

    private void reconcile() {
        recheckDueNs = NEVER;
        reconciledNs = clock.getAsLong();
        if (!surveyor.modulesAtRest()) {
            readModules(null);
        }
        HookLists hooks = surveyor.hooks();
        if (burstFromNs == NEVER
                && (hooks.cheap() || reconciledNs >= hooksReadNs + IDLE_REST * hooksCostNs || hooks.othersChanged())) {
            readHooks();
        } else {
            surveyor.exitsAndFeatures();
            recheckIf(hooks.inTransition());
        }
    }

    private void readHooks() {
        Trigger trigger = hooksAfterGap ? Trigger.GAP : burstFromNs == NEVER ? Trigger.INTERVAL : Trigger.RECORDS;
        burstFromNs = NEVER;
        long fromNs = clock.getAsLong();
        if (surveyor.hookLists(trigger)) {
            hooksAfterGap = false;
        } else {
            noteBurst(clock.getAsLong());
        }
        hooksReadNs = clock.getAsLong();
        hooksCostNs = hooksReadNs - fromNs;
        hooksNotBeforeNs = hooksReadNs + HOOKS_SPACING_NS;
        recheckIf(surveyor.hooks().inTransition());
    }

    private void scan(TextScanner text, long nowNs) {
        if (!text.begun()) {
            scannedNs = nowNs;
        }
        boolean finishing = text.begun();
        surveyor.scan(text);
        // The lists may account for what it found, on a kernel that does not report kprobes.
        if (finishing && surveyor.hooks().othersChanged()) {
            noteBurst(clock.getAsLong());
        }
        scanDueNs = text.begun() ? clock.getAsLong() + TextScan.SETTLE_NS : NEVER;
    }

    private long textDueNs(Duration interval) {
        if (scanner == null || scanner.begun()) {
            return scanDueNs;
        }
        return interval.isZero() ? NEVER : Math.min(scanDueNs, after(scannedNs, interval));
    }

    private void recheckIf(boolean inTransit) {
        if (inTransit && recheckDueNs == NEVER) {
            recheckDueNs = clock.getAsLong() + recheckDelayNs;
            recheckDelayNs = Math.min(2 * recheckDelayNs, 100 * PATIENCE_NS);
        }
    }

    private long rested(long startedNs) {
        long nowNs = clock.getAsLong();
        return nowNs + BUSY_REST * (nowNs - startedNs);
    }

    private static long after(long timeNs, Duration interval) {
        return interval.isZero() ? NEVER : timeNs + interval.toNanos();
    }
}
