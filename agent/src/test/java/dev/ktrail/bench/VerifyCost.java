package dev.ktrail.bench;

import dev.ktrail.inventory.vendor.BusyKernel;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Memory;
import dev.ktrail.testing.Running;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What it costs to compare a busy kernel with its files. Emulation cannot be timed, so a copy of a guest's stands in. */
final class VerifyCost {
    /** Until the heap has been given back. */
    private static final Duration SETTLING = Duration.ofSeconds(45);

    private VerifyCost() {}

    static void run() throws IOException, InterruptedException {
        Map<String, BusyKernel> kernels = new LinkedHashMap<>();
        Rounds<Usage> rounds = new Rounds<>();
        for (String name : List.of(Kernel.V6_1, Kernel.V7_3)) {
            BusyKernel busy = BusyKernel.of(new Kernel(name), "").getLast();
            kernels.put(name, busy);
            rounds.add(
                    name,
                    () -> Usage.of(
                            "env",
                            "KTRAIL_JAVA_OPTS=" + busy.option(),
                            Ktrail.executable(),
                            "verify",
                            "--module-dir",
                            busy.tools()));
        }
        rounds.run().print("`verify`, by kernel:", Usage.HEADINGS, Usage::figures);
        Figures.targets();
        for (String name : kernels.keySet()) {
            Figures.atMost("CPU seconds, " + name, rounds.median(name, Usage::cpuSeconds), 3);
            Figures.atMost("Peak MiB, " + name, rounds.median(name, Usage::peakMib), 150);
        }
        BusyKernel busy = kernels.get(Kernel.V7_3);
        try (Running with = daemon(busy, "60s");
                Running without = daemon(busy, "0")) {
            Thread.sleep(SETTLING);
            Figures.atMost(
                    "The daemon's anonymous MiB afterwards, against one that does not verify",
                    Memory.anonymousMib(with.pid()),
                    Memory.anonymousMib(without.pid()));
        }
    }

    private static Running daemon(BusyKernel busy, String interval) {
        return Ktrail.command(
                        "record", "-o", Workload.FOLDER.resolve("verify-" + interval), "--verify-interval", interval)
                .env("KTRAIL_JAVA_OPTS", busy.option())
                .start()
                .awaitRecording();
    }
}
