package dev.ktrail.capture;

import dev.ktrail.capture.process.Scope;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.linux.ErrnoException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/** A record's share of one pass over a ring at its watermark. */
@State(org.openjdk.jmh.annotations.Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
public class DrainBenchmark {
    private static final int RECORDS = 8192;

    /** With a scope, every other sample is an outsider's and has to be taken out. */
    @Param({"false", "true"})
    public boolean scoped;

    private final byte[][] samples = new byte[2][];
    private DrainRig rig;
    private FakeRing ring;

    @Setup
    public void open() throws ErrnoException {
        Scope scope = new Scope();
        scope.add(BitSet.valueOf(new long[] {1L << 1}));
        rig = new DrainRig(8 << 20, scoped ? scope : null);
        ring = rig.ring(RecordStream.SAMPLES, 0, 8 << 20);
        Arrays.setAll(
                samples,
                i -> RecordBytes.sample(FakeRing.ID, 0, 1 + i, 1 + i, 0)
                        .u64(0, 0, 0)
                        .build());
    }

    @Setup(Level.Invocation)
    public void fill() {
        for (int i = 0; i < RECORDS; i++) {
            ring.write(samples[i & 1]);
        }
    }

    @Benchmark
    @OperationsPerInvocation(RECORDS)
    public void pass(Blackhole sink) throws ErrnoException, InterruptedException {
        rig.drain.pass(Drain.Depth.FULL);
        Handoffs.deliver(rig.handoff, sink::consume);
    }

    @TearDown
    public void close() {
        rig.close();
    }
}
