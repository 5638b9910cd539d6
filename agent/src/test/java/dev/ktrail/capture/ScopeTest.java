package dev.ktrail.capture;

import static dev.ktrail.format.RecordStream.SAMPLES;
import static dev.ktrail.format.RecordStream.TASKS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.capture.process.Scope;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.perf.RecordBytes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ScopeTest {
    private static final int CPUS = 4;

    /** A simulated machine knows who descends from whom; the drain has only the records, spread over CPUs. */
    @Property(tries = 40, seed = "20240611")
    void exactlyTheDescendantsAreKeptAcrossCpusAndReusedPids(@ForAll long seed) throws Exception {
        Random random = new Random(seed);
        Scope scope = new Scope();
        scope.add(BitSet.valueOf(new long[] {1L << 1}));
        try (DrainRig rig = new DrainRig(8 << 20, scope)) {
            List<FakeRing> samples = rings(rig, SAMPLES);
            List<FakeRing> tasks = rings(rig, TASKS);
            Map<Integer, Boolean> inside = new HashMap<>(Map.of(1, true, 2, false));
            List<Integer> alive = new ArrayList<>(List.of(1, 2));
            List<ByteBuffer> wantedSamples = new ArrayList<>();
            List<ByteBuffer> wantedForks = new ArrayList<>();
            for (int pass = 0; pass < 8; pass++) {
                // Pids come round again, but not twice between two passes.
                List<Integer> unused =
                        new ArrayList<>(IntStream.range(3, 40).boxed().toList());
                for (int step = 0; step < 60; step++) {
                    int pid = alive.get(random.nextInt(alive.size()));
                    boolean forks = random.nextInt(3) == 0 && !unused.isEmpty();
                    int child = forks ? unused.remove(/* index */ random.nextInt(unused.size())) : 0;
                    boolean wanted = inside.get(pid);
                    if (forks && child != pid) {
                        byte[] fork = RecordBytes.fork(child, pid, child, pid)
                                .trailer(pid, pid, System.nanoTime())
                                .build();
                        write(tasks.get(random.nextInt(CPUS)), fork, wanted, wantedForks);
                        if (inside.put(child, wanted) == null) {
                            alive.add(child);
                        }
                    } else {
                        write(samples.get(random.nextInt(CPUS)), DrainRig.sample(pid, step), wanted, wantedSamples);
                    }
                }
                rig.passAndCollect();
            }
            assertThat(rig.records(SAMPLES)).containsExactlyInAnyOrderElementsOf(wantedSamples);
            assertThat(rig.records(TASKS)).containsExactlyInAnyOrderElementsOf(wantedForks);
            assertThat(rig.hits.recorded()).isEqualTo(wantedSamples.size());
        }
    }

    @Test
    void aCommandIsCoveredFromItsExecAndNotFromTheFork() throws Exception {
        Scope scope = new Scope();
        scope.awaitLaunchBy(100);
        try (DrainRig rig = new DrainRig(8 << 20, scope)) {
            FakeRing samples = rig.ring(SAMPLES, 0, 4096);
            List<FakeRing> tasks = rings(rig, TASKS);
            int own = DrainRig.OWN_PID;
            tasks.get(2)
                    .write(RecordBytes.fork(200, own, 200, 100)
                            .trailer(own, 100, System.nanoTime())
                            .build());
            samples.write(DrainRig.sample(200, 1));
            byte[] exec = RecordBytes.comm(200, 200, "app")
                    .trailer(200, 200, System.nanoTime())
                    .build();
            tasks.get(1).write(exec);
            byte[] first = DrainRig.sample(200, 2);
            samples.write(first);
            rig.passAndCollect();

            assertThat(rig.records(SAMPLES)).containsExactly(ByteBuffer.wrap(first));
            assertThat(rig.records(TASKS)).containsExactly(ByteBuffer.wrap(exec));
        }
    }

    private static void write(FakeRing ring, byte[] record, boolean wanted, List<ByteBuffer> expected) {
        assertThat(ring.write(record)).isTrue();
        if (wanted) {
            expected.add(ByteBuffer.wrap(record));
        }
    }

    private static List<FakeRing> rings(DrainRig rig, RecordStream stream) {
        return IntStream.range(0, CPUS)
                .mapToObj(cpu -> rig.ring(stream, cpu, 8192))
                .toList();
    }
}
