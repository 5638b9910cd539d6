package dev.ktrail.capture;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.PerfAttr;
import dev.ktrail.linux.PerfEvent;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What perf events can do on this kernel for this process, found by trying. It leaves nothing open. */
public final class PerfSupport {
    private final List<Feature> features = new ArrayList<>();
    private final Set<PerfAttr.Flag> changeFlags = EnumSet.noneOf(PerfAttr.Flag.class);
    private final int cpu;
    private final @Nullable ErrnoException cpuWideRefusal;
    private final boolean countsLoss;

    private PerfSupport(BitSet cpus) {
        cpu = cpus.nextSetBit(0);
        cpuWideRefusal = refusal(quiet(PerfAttr.dummy()), PerfEvent.ANY);
        ErrnoException basic = cpuWide() ? null : refusal(quiet(PerfAttr.dummy()), PerfEvent.THIS_THREAD);
        if (basic != null) {
            throw new KtrailException("cannot open perf events: " + Obstacles.explain(basic), basic);
        }
        countsLoss = accepts(PerfAttr.dummy().countLost());
        features.add(new Feature(
                Feature.LOST_COUNT,
                countsLoss,
                countsLoss ? null : "loss that no record follows cannot be counted; Linux 6.0 and later count it"));
        tryChanges(Feature.KSYMBOL, PerfAttr.Flag.KSYMBOL, "trampolines and BPF code are not recorded");
        tryChanges(Feature.BPF_EVENT, PerfAttr.Flag.BPF_EVENT, "BPF loads are not recorded");
        tryChanges(Feature.TEXT_POKE, PerfAttr.Flag.TEXT_POKE, "changes to kernel text are not recorded");
        if (changeFlags.contains(PerfAttr.Flag.TEXT_POKE)) {
            features.set(features.size() - 1, PokeTrial.run(cpus));
        }
    }

    /** @throws KtrailException if not even an event on this process itself can be opened */
    public static PerfSupport detect(BitSet onlineCpus) {
        return new PerfSupport(onlineCpus);
    }

    /** {@code lost_count}, {@code ksymbol}, {@code bpf_event} and {@code text_poke}. */
    public List<Feature> features() {
        return List.copyOf(features);
    }

    /** Whether events may watch every process on a CPU. Without that, no kernel change can be seen. */
    public boolean cpuWide() {
        return cpuWideRefusal == null;
    }

    /** @throws KtrailException unless {@link #cpuWide} */
    public void requireCpuWide() {
        if (cpuWideRefusal != null) {
            throw new KtrailException("cannot watch the kernel: " + Obstacles.explain(cpuWideRefusal), cpuWideRefusal);
        }
    }

    boolean countsLoss() {
        return countsLoss;
    }

    /** An event that asks for every kind of change that is to be had. */
    PerfAttr changes() {
        return PerfAttr.dummy().set(changeFlags.toArray(new PerfAttr.Flag[0]));
    }

    boolean accepts(PerfAttr attr) {
        return refusal(quiet(attr), cpuWide() ? PerfEvent.ANY : PerfEvent.THIS_THREAD) == null;
    }

    /** Makes an event that records nothing and needs no privilege of its own. */
    static PerfAttr quiet(PerfAttr attr) {
        return attr.set(PerfAttr.Flag.DISABLED, PerfAttr.Flag.EXCLUDE_KERNEL, PerfAttr.Flag.EXCLUDE_HV);
    }

    private void tryChanges(String name, PerfAttr.Flag flag, String consequence) {
        ErrnoException refusal = refusal(PerfAttr.dummy().set(PerfAttr.Flag.DISABLED, flag), PerfEvent.ANY);
        if (refusal == null) {
            changeFlags.add(flag);
            features.add(new Feature(name, true, null));
        } else {
            features.add(new Feature(name, false, consequence + ": " + Obstacles.explain(refusal)));
        }
    }

    private @Nullable ErrnoException refusal(PerfAttr attr, int tid) {
        try {
            PerfEvent.open(attr, tid, cpu).close();
            return null;
        } catch (ErrnoException e) {
            return e;
        }
    }
}
