package dev.ktrail.capture;

import dev.ktrail.format.RecordStream;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Mapping;
import dev.ktrail.linux.PerfAttr;
import dev.ktrail.linux.PerfEvent;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * How much memory a recorder's rings would lock, found by mapping them all at once.
 *
 * @param wantedBytes what they would take if nothing limited them
 */
public record RingTrial(long wantedBytes, long mappedBytes) {

    /**
     * A size of 0 is the default, which may shrink to fit.
     *
     * @throws dev.ktrail.format.KtrailException if the limits cannot hold the rings
     */
    public static RingTrial run(BitSet cpus, int changeBytes, int sampleBytes, boolean sampling) throws ErrnoException {
        int count = cpus.cardinality();
        RingSizes usual = RingSizes.defaults(count);
        RingSizes wanted = new RingSizes(
                changeBytes != 0 ? changeBytes : usual.changes(),
                usual.tasks(),
                !sampling ? 0 : sampleBytes != 0 ? sampleBytes : usual.samples());
        RingSizes fitted =
                wanted.fit(new RingSizes(changeBytes, 0, sampleBytes), count, ResourceBudget.lockableBytes(count));
        ResourceBudget.reserveDescriptors((long) ResourceBudget.FIXED_DESCRIPTORS_PER_CPU * count, count);
        map(cpus, fitted);
        return new RingTrial(wanted.lockedBytes(count), fitted.lockedBytes(count));
    }

    private static void map(BitSet cpus, RingSizes sizes) throws ErrnoException {
        List<Mapping> rings = new ArrayList<>();
        try {
            for (int cpu : cpus.stream().toArray()) {
                for (RecordStream stream : RecordStream.values()) {
                    if (sizes.of(stream) != 0) {
                        // The mapping keeps its event alive.
                        try (PerfEvent owner =
                                PerfEvent.open(PerfSupport.quiet(PerfAttr.dummy()), PerfEvent.THIS_THREAD, cpu)) {
                            rings.add(Mapping.ringOf(owner, sizes.of(stream)));
                        }
                    }
                }
            }
        } finally {
            rings.forEach(Mapping::close);
        }
    }
}
