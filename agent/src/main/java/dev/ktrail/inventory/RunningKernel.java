package dev.ktrail.inventory;

import dev.ktrail.format.Batch;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.inventory.code.Machine;
import dev.ktrail.linux.Clocks;
import dev.ktrail.symbols.FunctionNames;
import dev.ktrail.symbols.Kallsyms;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Looks at the running kernel once, for the commands that need no rings. */
public final class RunningKernel {
    private RunningKernel() {}

    public static @Nullable String bootId() {
        return bootId(KernelPaths.RUNNING);
    }

    /**
     * Reads the kernel image's code twice, far enough apart for a poke in flight to land.
     *
     * @throws KtrailException if /proc/kcore is unreadable
     */
    public static TextScan scan(TextBaseline baseline) throws InterruptedException {
        try {
            long fromNs = Clocks.monotonicNanos();
            TextReading first = TextReading.against(KernelPaths.RUNNING, baseline, null);
            TimeUnit.NANOSECONDS.sleep(TextScan.SETTLE_NS);
            TextReading second = TextReading.against(KernelPaths.RUNNING, baseline, first);
            ReadTime read = new ReadTime(fromNs, Clocks.monotonicNanos());
            return new TextScan(read, second.differences(null), second.differences(first), false, 0);
        } catch (IOException e) {
            throw new KtrailException(
                    "cannot read /proc/kcore: " + KernelPaths.reason(e) + "; " + KernelPaths.KCORE_REMEDY, e);
        }
    }

    /** None if kallsyms is unreadable. */
    public static FunctionNames functionNames() {
        try (InputStream in =
                new FileInputStream(KernelPaths.RUNNING.of("proc/kallsyms").toFile())) {
            return new FunctionNames(List.of(Kallsyms.parse(in)));
        } catch (IOException toldWithTheFeatures) {
            return new FunctionNames(List.of());
        }
    }

    public static Machine machine() {
        return new LocalMachine(KernelPaths.RUNNING);
    }

    /** What it takes to name any address, as a run with no records. */
    public static List<Batch> names() {
        return look(KernelPaths.RUNNING, Surveyor::names);
    }

    static List<Batch> snapshot(KernelPaths paths, boolean allSigners) {
        return look(paths, (surveyor, hold) -> {
            surveyor.snapshot(hold, false);
            while (surveyor.moduleFiles(allSigners)) {
                // Each step takes only a few modules.
            }
        });
    }

    private static List<Batch> look(KernelPaths paths, BiConsumer<Surveyor, FactSink.Hold> survey) {
        Collector collector = new Collector(Clocks.monotonicNanos());
        collector.batches.add(new Batch.RunStart(new RunStarted(
                KernelPaths.text(paths.of("proc/sys/kernel/hostname")),
                bootId(paths),
                KernelPaths.text(paths.of("proc/sys/kernel/osrelease")),
                null,
                null,
                null,
                null,
                collector.timeNs,
                Clocks.wallNanos(),
                true)));
        survey.accept(new Surveyor(paths, collector, new Signals()), collector);
        collector.batches.add(new Batch.Mark(Clocks.monotonicNanos()));
        return collector.batches;
    }

    private static @Nullable String bootId(KernelPaths paths) {
        return KernelPaths.text(paths.of("proc/sys/kernel/random/boot_id"));
    }

    /** With no rings there is nothing to hold back, and every fact has the same time. */
    private static final class Collector implements FactSink, FactSink.Hold {
        private final List<Batch> batches = new ArrayList<>();
        private final long timeNs;

        private Collector(long timeNs) {
            this.timeNs = timeNs;
        }

        @Override
        public void publish(RecordStream stream, Fact fact) {
            batches.add(new Batch.Note(stream, timeNs, false, fact));
        }

        @Override
        public Hold hold() {
            return this;
        }

        @Override
        public long timeNs() {
            return timeNs;
        }

        @Override
        public void close() {}
    }
}
