package dev.ktrail.daemon.doctor;

import dev.ktrail.capture.Obstacles;
import dev.ktrail.capture.PerfSupport;
import dev.ktrail.capture.RingSizes;
import dev.ktrail.capture.RingTrial;
import dev.ktrail.daemon.config.Config;
import dev.ktrail.format.Batch;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Units;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.inventory.Inventory;
import dev.ktrail.linux.Cpus;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.btf.Btf;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs every check, through the recorder's own code wherever it can, so that both come to the same verdict. */
public final class Doctor {
    private static final Path BTF = Path.of("/sys/kernel/btf/vmlinux");

    private final Config config;
    private final ProbeTrials probes;
    private final List<Finding> findings = new ArrayList<>();

    private Doctor(Config config, boolean passive) {
        this.config = config;
        this.probes = new ProbeTrials(passive);
    }

    /** If {@code passive}, it attaches no probe, since a running recorder would see a kprobe as a hook */
    public static List<Finding> examine(Config config, boolean passive) throws IOException {
        Doctor doctor = new Doctor(config, passive);
        doctor.examine();
        return List.copyOf(doctor.findings);
    }

    private void examine() throws IOException {
        BitSet cpus = Cpus.online();
        PerfSupport support = null;
        KtrailException refusal = null;
        try {
            support = PerfSupport.detect(cpus);
            support.requireCpuWide();
        } catch (KtrailException e) {
            refusal = e;
        }
        ErrnoException errno = refusal != null && refusal.getCause() instanceof ErrnoException cause ? cause : null;
        findings.addAll(new HostChecks(errno).all());
        if (refusal != null) {
            findings.add(Finding.failed("perf_events", String.valueOf(refusal.getMessage())));
        } else if (support != null) {
            String release = System.getProperty("os.version");
            findings.add(Finding.ok("perf_events", "Linux " + release + ", " + cpus.cardinality() + " online CPU(s)"));
            support.features().forEach(feature -> findings.add(Finding.of(feature)));
        }
        if (support != null) {
            findings.add(lockedMemory(cpus));
        }
        for (Batch batch : Inventory.snapshot(false)) {
            if (batch instanceof Batch.Note note && note.fact() instanceof Feature feature) {
                findings.add(Finding.of(feature));
            }
        }
        findings.add(btf());
        findings.addAll(probes.kinds());
        findings.addAll(ConfigChecks.of(config, cpus.nextSetBit(0)));
        config.probes().forEach(probe -> findings.add(probes.configured(probe.request())));
    }

    private Finding lockedMemory(BitSet cpus) {
        String name = "locked_memory";
        try {
            RingTrial rings = RingTrial.run(
                    cpus,
                    ringBytes(config.changeRingSize()),
                    ringBytes(config.ringSize()),
                    !config.probes().isEmpty());
            String mapped = "mapped " + Units.formatSize(rings.mappedBytes()) + " of rings";
            return rings.mappedBytes() == rings.wantedBytes()
                    ? Finding.ok(name, mapped)
                    : Finding.limited(
                            name,
                            mapped + " instead of " + Units.formatSize(rings.wantedBytes()) + ", so bursts may lose"
                                    + " records; grant CAP_IPC_LOCK or raise `ulimit -l` (LimitMEMLOCK= in a unit)");
        } catch (ErrnoException e) {
            return Finding.failed(name, Obstacles.explain(e));
        } catch (KtrailException e) {
            return Finding.failed(name, String.valueOf(e.getMessage()));
        }
    }

    private static int ringBytes(@Nullable Long size) {
        return size == null ? 0 : RingSizes.round(size);
    }

    private static Finding btf() {
        try {
            Btf.read(BTF, null);
            return Finding.ok("btf", "read the kernel's types, so kprobe arguments have names");
        } catch (IOException | MalformedException e) {
            return Finding.limited(
                    "btf",
                    "cannot use " + BTF + ", so kprobe arguments appear as arg0 to arg5; use a kernel built with"
                            + " CONFIG_DEBUG_INFO_BTF, or list the arguments in the probe");
        }
    }
}
