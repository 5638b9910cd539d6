package dev.ktrail.journal.frame;

import com.github.luben.zstd.ZstdCompressCtx;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** The time for one 512 KiB batch: 8,189 tracepoint samples, 5,955 with arguments, or about 3,970 with stacks. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(1)
public class CodecBenchmark {
    @Param({"TRACEPOINT", "ARGUMENTS", "STACKS"})
    public String shape;

    private final FrameEncoder encoder = new FrameEncoder();
    private final FrameDecoder decoder = new FrameDecoder();
    private final ZstdCompressCtx zstd = new ZstdCompressCtx().setLevel(1);
    private final ByteBuffer compressed = ByteBuffer.allocateDirect(1 << 20);
    private ByteBuffer batch;
    private Frame stored;

    @Setup
    public void prepare() {
        batch = SampleBatches.valueOf(shape).batch();
        Frame frame = encode();
        ByteBuffer copy = ByteBuffer.allocate(frame.length()).order(ByteOrder.LITTLE_ENDIAN);
        stored = new Frame(copy.put(frame.bytes()).flip());
    }

    @Benchmark
    public Frame encode() {
        return encoder.encode(SampleBatches.header(), batch);
    }

    @Benchmark
    public ByteBuffer decode() {
        return decoder.payload(stored);
    }

    /** What the delta codec has to beat. */
    @Benchmark
    public int encodeWithZstdAlone() {
        return zstd.compressDirectByteBuffer(compressed, 0, compressed.capacity(), batch, 0, batch.limit());
    }

    @TearDown
    public void close() {
        encoder.close();
        decoder.close();
        zstd.close();
    }
}
