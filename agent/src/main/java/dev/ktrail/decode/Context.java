package dev.ktrail.decode;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the recording knows at the decoder's present position. It belongs to the decoding thread. */
public final class Context {
    private static final int MAX_FEATURES = 256;

    private final Processes processes = new Processes();
    private final Events events = new Events();
    private final Gaps gaps = new Gaps();
    private final Map<String, Feature> features = new TreeMap<>();
    private final KernelSymbols kernelSymbols;
    private final UserSymbols userSymbols;
    private final Listener parts;

    private RunStarted run = RunStarted.unknown(0);
    private long wallOffsetNs;
    private boolean dated;
    private long nowNs;
    private RecordStream stream = RecordStream.CHANGES;
    private int cpu = -1;
    private boolean replaying;
    private long revision;

    public Context() {
        kernelSymbols = new KernelSymbols(this);
        userSymbols = new UserSymbols(this);
        parts = Listener.all(processes, events, kernelSymbols, userSymbols);
    }

    public RunStarted run() {
        return run;
    }

    /** The monotonic time by which the present record or fact is ordered. */
    public long nowNs() {
        return nowNs;
    }

    public Moment now() {
        return moment(nowNs);
    }

    public Moment moment(long monoNs) {
        return new Moment(run.bootId(), monoNs, wallNs(monoNs), dated);
    }

    public long wallNs(long monoNs) {
        return monoNs + wallOffsetNs;
    }

    public RecordStream stream() {
        return stream;
    }

    /** The present record's CPU; negative for a fact, or if it is unknown. */
    public int cpu() {
        return cpu;
    }

    /** Whether the present record or fact is a checkpoint's repetition of an older one. */
    public boolean replaying() {
        return replaying;
    }

    /** While this stays the same, so do all names: of threads, events and addresses. */
    public long revision() {
        return revision;
    }

    public Processes processes() {
        return processes;
    }

    public Events events() {
        return events;
    }

    public Gaps gaps() {
        return gaps;
    }

    /** What the present run could and could not use, by name. */
    public Collection<Feature> features() {
        return Collections.unmodifiableCollection(features.values());
    }

    public KernelSymbols kernelSymbols() {
        return kernelSymbols;
    }

    public UserSymbols userSymbols() {
        return userSymbols;
    }

    /** Names an address of the kernel or of process {@code pid}; the kernel has the upper half. */
    public @Nullable Location resolve(int pid, long address) {
        return address < 0 ? kernelSymbols.resolve(address) : userSymbols.resolve(pid, address);
    }

    void moveTo(long timeNs, RecordStream newStream, int newCpu, boolean checkpoint) {
        nowNs = timeNs;
        stream = newStream;
        cpu = newCpu;
        replaying = checkpoint;
    }

    void runStarted(RunStarted started) {
        run = started;
        Long wallNs = started.wallNs();
        dated = wallNs != null;
        wallOffsetNs = wallNs == null ? 0 : wallNs - started.monoNs();
        features.clear();
        moveTo(started.monoNs(), RecordStream.CHANGES, -1, false);
        gaps.closeAll(now());
        revision++;
        parts.runStarted(started);
    }

    void record(PerfRecord record) {
        // Probe hits change no context, and there are millions of them.
        if (record.type() != RecordType.SAMPLE || stream != RecordStream.SAMPLES) {
            revision++;
            parts.record(record);
        }
    }

    void fact(Fact fact) {
        if (fact instanceof ClockPair pair) {
            wallOffsetNs = pair.wallNs() - pair.monoNs();
            dated = true;
        } else if (fact instanceof Gap gap) {
            gaps.add(dated(gap));
        } else if (fact instanceof Feature feature && features.size() < MAX_FEATURES) {
            features.put(feature.name(), feature);
        }
        revision++;
        parts.fact(fact);
    }

    void advance(long monoNs) {
        revision++;
        parts.advance(monoNs);
    }

    /** Dates a gap of the present run. */
    public DatedGap dated(Gap gap) {
        Long fromNs = gap.fromNs();
        Long toNs = gap.toNs();
        return new DatedGap(gap, fromNs == null ? null : moment(fromNs), toNs == null ? null : moment(toNs));
    }
}
