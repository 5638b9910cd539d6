package dev.ktrail.inventory;

import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.linux.Clocks;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Scans the kernel image's code. A scan with news takes a second reading a while later, which shows pokes in flight. */
final class TextScanner {
    private final KernelPaths paths;
    private final Signals signals;
    private TextReading published;
    private long publishedFromNs;
    private long publishedGaps;
    private boolean publishedSteady = true;
    private int era;

    private @Nullable TextReading first;
    private long firstFromNs;
    private long firstGaps;
    private volatile @Nullable Long verifiedNs;

    /** @param gaps {@link Signals#gaps} before the baseline was read */
    TextScanner(KernelPaths paths, Signals signals, TextReading baseline, long gaps) {
        this.paths = paths;
        this.signals = signals;
        this.published = baseline;
        this.publishedFromNs = baseline.baseline().read().fromNs();
        this.publishedGaps = gaps;
    }

    /** When the latest whole scan began. Any thread may ask. */
    @Nullable
    Long verifiedNs() {
        return verifiedNs;
    }

    /** Whether {@link #finish} is to follow. */
    boolean begun() {
        return first != null;
    }

    /** Takes the first reading. If neither the kernel nor the model can have changed, that is the end of it. */
    void begin() throws IOException {
        firstGaps = signals.gaps();
        firstFromNs = Clocks.monotonicNanos();
        TextReading reading = TextReading.against(paths, published.baseline(), published);
        boolean news = !reading.sameAs(published)
                || !publishedSteady
                || firstGaps != publishedGaps
                || signals.lastPokeNs() >= publishedFromNs - TextScan.SETTLE_NS;
        first = news ? reading : null;
        if (!news) {
            verifiedNs = firstFromNs;
        }
    }

    /** Takes the second reading. Null if the first is too old to be judged, as after a SIGSTOP. */
    @Nullable
    TextScan finish() throws IOException {
        TextReading earlier = first;
        first = null;
        TextReading reading = TextReading.against(paths, published.baseline(), earlier);
        ReadTime read = new ReadTime(firstFromNs, Clocks.monotonicNanos());
        if (earlier == null || read.toNs() - read.fromNs() > TextScan.MAX_AGE_NS / 2) {
            return null;
        }
        boolean afterGap = signals.gaps() != publishedGaps || signals.uncoveredCpuIsOnline(paths);
        era += afterGap ? 1 : 0;
        verifiedNs = firstFromNs;
        published = reading;
        publishedFromNs = firstFromNs;
        publishedGaps = firstGaps;
        publishedSteady = reading.sameAs(earlier);
        return new TextScan(read, reading.differences(null), reading.differences(earlier), afterGap, era);
    }
}
