package dev.ktrail.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.capture.process.Scope;
import dev.ktrail.capture.process.TaskHistory;
import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.delta.RecordExpander;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.linux.ErrnoException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The real drain and hand-off over fake rings, stepped by the test. */
final class DrainRig implements AutoCloseable {
    static final int OWN_PID = 99;

    final Hits hits = new Hits("uprobe:app:hot", () -> {});
    final Handoff handoff;
    final Outbox outbox;
    final Drain drain;
    final List<Batch> batches = new ArrayList<>();
    private final RecordExpander expander = new RecordExpander();

    DrainRig(int handoffBytes, @Nullable Scope scope) throws ErrnoException {
        handoff = new Handoff(handoffBytes, _ -> {}, _ -> {});
        outbox = new Outbox(handoff, 0);
        Sieve sieve = new Sieve(OWN_PID, scope, new TaskHistory(buffer(1 << 17)));
        SpanMover mover = new SpanMover(outbox, sieve, new CaptureCounters(), buffer(Batch.Records.MAX_BYTES), _ -> {});
        drain = new Drain(outbox, sieve, mover, scope);
        drain.storeTasks(true);
        // The consumer then returns whenever it has caught up, so that no thread is needed.
        handoff.finish();
    }

    FakeRing ring(RecordStream stream, int cpu, int capacity) {
        return add(new FakeRing(stream, cpu, capacity, 0, true));
    }

    FakeRing add(FakeRing fake) {
        drain.add(fake.ring);
        Hits counted = fake.ring.stream == RecordStream.SAMPLES ? hits : null;
        drain.feed(fake.ring, new Feeder(FakeRing.ID, fake::lost, counted, true, null));
        return fake;
    }

    void passAndCollect() throws ErrnoException, InterruptedException {
        drain.pass(Drain.Depth.FULL);
        collect();
    }

    /** Empties the hand-off into {@link #batches}, copying the bytes that it only lends. */
    void collect() throws InterruptedException {
        Handoffs.deliver(handoff, batch -> {
            if (expander.expand(batch) instanceof Batch.Records lent) {
                int length = lent.bytes().limit();
                ByteBuffer copy = buffer(length).put(0, lent.bytes(), 0, length);
                batches.add(new Batch.Records(
                        lent.stream(), lent.cpu(), lent.firstNs(), lent.lastNs(), lent.count(), false, copy));
            } else {
                batches.add(batch);
            }
        });
    }

    /** The collected records of a stream, cut by their size fields, without LOST records. */
    List<ByteBuffer> records(RecordStream stream) {
        List<ByteBuffer> records = new ArrayList<>();
        for (Batch batch : batches) {
            if (batch instanceof Batch.Records span && span.stream() == stream) {
                int count = 0;
                for (int at = 0; at < span.bytes().limit(); at += span.bytes().getChar(at + 6), count++) {
                    if (span.bytes().getInt(at) != 2) {
                        records.add(span.bytes().slice(at, span.bytes().getChar(at + 6)));
                    }
                }
                assertThat(span.count()).isEqualTo(count);
            }
        }
        return records;
    }

    List<Gap> gaps() {
        List<Gap> gaps = new ArrayList<>();
        for (Batch batch : batches) {
            if (batch instanceof Batch.Note note && note.fact() instanceof Gap gap) {
                gaps.add(gap);
            }
        }
        return gaps;
    }

    long lost() {
        return gaps().stream()
                .mapToLong(gap -> Objects.requireNonNull(gap.count()))
                .sum();
    }

    static byte[] sample(int pid, long serial) {
        return sample(pid, serial, System.nanoTime());
    }

    static byte[] sample(int pid, long serial, long timeNs) {
        return buffer(40)
                .putInt(9)
                .putInt(40 << 16)
                .putLong(FakeRing.ID)
                .putLong(serial)
                .putInt(pid)
                .putInt(pid)
                .putLong(timeNs)
                .array();
    }

    private static ByteBuffer buffer(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    @Override
    public void close() {
        handoff.close();
    }
}
