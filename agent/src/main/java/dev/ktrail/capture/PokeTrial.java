package dev.ktrail.capture;

import dev.ktrail.format.Page;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.linux.Errno;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Mapping;
import dev.ktrail.linux.PerfAttr;
import dev.ktrail.linux.PerfEvent;
import dev.ktrail.linux.PerfRing;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Proves that pokes arrive, since some kernels accept the attr bit and report nothing. It opens a rarely used software
 * event, disabled, which flips a static key, and listens on rings of its own so that the recording stays clean.
 */
final class PokeTrial {
    private static final String SILENT = "the kernel accepts the request, but reported no poke when ktrail switched a"
            + " static key, so changes to its text may go unseen; use a kernel with CONFIG_JUMP_LABEL and"
            + " CONFIG_DYNAMIC_FTRACE, as distributions build them";

    private PokeTrial() {}

    /** Silence leaves the answer open: someone else may hold the keys on, or the kernel may patch nothing for them. */
    static Feature run(BitSet cpus) {
        List<PerfEvent> events = new ArrayList<>();
        List<Mapping> mappings = new ArrayList<>();
        try {
            for (int cpu = cpus.nextSetBit(0); cpu >= 0; cpu = cpus.nextSetBit(cpu + 1)) {
                events.add(PerfEvent.open(PerfAttr.dummy().set(PerfAttr.Flag.TEXT_POKE), PerfEvent.ANY, cpu));
                mappings.add(Mapping.ringOf(events.getLast(), Page.BYTES));
            }
            boolean arrived = provoke(cpus.nextSetBit(0), mappings);
            return new Feature(Feature.TEXT_POKE, arrived ? Boolean.TRUE : null, arrived ? null : SILENT);
        } catch (ErrnoException e) {
            return new Feature(Feature.TEXT_POKE, null, "it could not be tried: " + Obstacles.explain(e));
        } finally {
            mappings.forEach(Mapping::close);
            events.forEach(PerfEvent::close);
        }
    }

    private static boolean provoke(int cpu, List<Mapping> rings) throws ErrnoException {
        for (PerfAttr trigger : PerfAttr.staticKeyTriggers()) {
            try {
                PerfEvent.open(PerfSupport.quiet(trigger), PerfEvent.ANY, cpu).close();
            } catch (ErrnoException e) {
                if (e.errno() != Errno.ENOENT) {
                    throw e;
                }
            }
            for (Mapping ring : rings) {
                if (new PerfRing(ring.buffer()).head() > 0) {
                    return true;
                }
            }
        }
        return false;
    }
}
