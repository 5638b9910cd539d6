package dev.ktrail.journal;

import dev.ktrail.decode.Runs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.Blob;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.perf.RecordBytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Plays a recorder, on a made-up clock, and remembers the time of each record that it gave. */
final class Feed {
    static final long MS = 1_000_000;
    static final long SECOND = 1000 * MS;
    static final byte[] NOP = {0x0f, 0x1f, 0x44, 0, 0};
    static final byte[] CALL = {(byte) 0xe8, 1, 2, 3, 4};
    static final long TEXT = 0xffffffff81000000L;

    static final EventDefinition EVENT = new EventDefinition(
            "k:f",
            "kprobe:f",
            EventDefinition.Kind.KPROBE,
            "f",
            0,
            null,
            List.of(),
            null,
            null,
            null,
            RecordBytes.attr(0, 0),
            List.of(7L));

    final List<Long> samples = new ArrayList<>();
    final List<Long> pokes = new ArrayList<>();

    private final BatchSink sink;
    private final Random random = new Random(1);
    private long nowNs = SECOND;

    Feed(BatchSink sink) {
        this.sink = sink;
    }

    /** Settings that do not depend on who runs the tests. */
    static JournalSettings settings(Path directory) {
        return JournalSettings.of(directory).withOwner(null);
    }

    static Blob randomBlob(long seed, int bytes) {
        byte[] content = new byte[bytes];
        new Random(seed).nextBytes(content);
        return Blob.of(content);
    }

    long nowNs() {
        return nowNs;
    }

    Feed start() {
        return start("boot-a", nowNs, Runs.BOOT_WALL_NS + nowNs);
    }

    Feed start(String boot, long monoNs, long wallNs) {
        nowNs = monoNs;
        sink.accept(Runs.start(boot, monoNs, wallNs));
        return this;
    }

    Feed note(RecordStream stream, Fact fact) {
        sink.accept(new Batch.Note(stream, ++nowNs, false, fact));
        return this;
    }

    /** One batch of samples, each with eight bytes that do not compress. */
    Feed samples(int count) {
        ByteBuffer bytes = ByteBuffer.allocate(count * 48).order(ByteOrder.LITTLE_ENDIAN);
        long firstNs = nowNs + 1;
        for (int i = 0; i < count; i++) {
            samples.add(++nowNs);
            bytes.putInt(9).putShort((short) 0).putShort((short) 48);
            bytes.putLong(7).putLong(TEXT).putInt(5).putInt(5).putLong(nowNs).putLong(random.nextLong());
        }
        sink.accept(new Batch.Records(RecordStream.SAMPLES, 0, firstNs, nowNs, count, false, bytes.flip()));
        return this;
    }

    Feed poke() {
        pokes.add(nowNs + 1);
        return record(RecordStream.CHANGES, 0, 5, RecordBytes.poke(TEXT + 16L * pokes.size(), NOP, CALL));
    }

    Feed record(RecordStream stream, int cpu, int tid, RecordBytes body) {
        ByteBuffer bytes = ByteBuffer.wrap(body.trailer(tid, tid, ++nowNs).build());
        sink.accept(new Batch.Records(stream, cpu, nowNs, nowNs, 1, false, bytes.order(ByteOrder.LITTLE_ENDIAN)));
        return this;
    }

    /** Lets time pass, and marks. */
    Feed pass(long nanos) {
        nowNs += nanos;
        sink.accept(new Batch.Mark(nowNs));
        return this;
    }

    /** Rounds of a poke, some samples and a mark. */
    Feed rounds(int rounds, int samplesEach, long nanosEach) {
        for (int i = 0; i < rounds; i++) {
            poke().samples(samplesEach).pass(nanosEach);
        }
        return this;
    }
}
