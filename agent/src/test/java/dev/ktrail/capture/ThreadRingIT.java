package dev.ktrail.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.daemon.probes.PlanAttrs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.linux.Cpus;
import dev.ktrail.linux.PerfAttr;
import dev.ktrail.linux.PerfEvent;
import dev.ktrail.linux.Self;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.ProbeRequest;
import dev.ktrail.probe.ProbeResolver;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The single descriptor that --tid asks for, tried with a uprobe since ftrace would patch the whole kernel. */
class ThreadRingIT {
    @TempDir
    Path dir;

    @Test
    void oneDescriptorFollowsOneThreadAndNothingStaysOpen() throws Exception {
        Path hits = Programs.compileC("capture/hits.c");
        Path go = dir.resolve("go");
        ProbePlan plan = new ProbeResolver(ResolveOptions.DEFAULTS)
                .resolve(List.of(new ProbeRequest("uprobe:" + hits + ":hot", null)))
                .getFirst();
        List<String> seen = new ArrayList<>();
        BitSet cpus = Cpus.online();
        int tid;
        try (Running workload =
                        Command.of(hits, "thread", "await", go, "calls", 3).start();
                Handoff handoff = new Handoff(8 << 20, _ -> {}, _ -> {});
                Capture capture = new Capture(
                        new Capture.Settings(new Target.Everything(), cpus, 0, 0, false),
                        PerfSupport.detect(cpus),
                        new Outbox(handoff, 0),
                        new Deaf())) {
            tid = (int) workload.pid();
            capture.start(true, System::nanoTime);
            PerfAttr attr = PlanAttrs.of(plan, false, plan.attr().config1());
            EventSpec.Reach reach = new EventSpec.Reach.Single(tid, PerfEvent.ANY);
            EventGroup group =
                    capture.groups().open(new EventSpec(attr, RecordStream.SAMPLES, reach, null, null, null));
            assertThat(group.members()).hasSize(1);
            group.enable();
            Files.createFile(go);
            workload.await().ok();
            capture.finish();
            assertThat(capture.worker().failure()).isNull();
            handoff.finish();
            Handoffs.deliver(handoff, batch -> collect(batch, seen));
        }
        assertThat(seen).isEqualTo(Collections.nCopies(3, "thread " + tid + " on CPU -1"));
        assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain("perf_event");
        assertThat(Command.of("ls", "-l", "/proc/" + Self.pid() + "/fd").run().stdout())
                .doesNotContain("perf_event");
    }

    private static void collect(Batch batch, List<String> seen) {
        if (batch instanceof Batch.Records records && records.stream() == RecordStream.SAMPLES) {
            PerfRecord record = new PerfRecord();
            for (int at = 0; record.moveTo(records.bytes(), at); at += record.size()) {
                seen.add("thread " + record.tid() + " on CPU " + records.cpu());
            }
        }
    }

    private static final class Deaf implements Capture.Observer {
        @Override
        public void changes(Batch.Records records) {}

        @Override
        public void say(String message) {}

        @Override
        public void drained() {}
    }
}
