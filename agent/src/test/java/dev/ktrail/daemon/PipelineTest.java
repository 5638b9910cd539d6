package dev.ktrail.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.capture.Handoff;
import dev.ktrail.decode.Runs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.testing.Await;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class PipelineTest {
    private static final int BATCHES = 200;

    private final Semaphore disk = new Semaphore(0);
    private final AtomicLong stored = new AtomicLong();
    private final AtomicLong inStoredGaps = new AtomicLong();
    private final List<Gap> losses = new CopyOnWriteArrayList<>();

    @Test
    void whileTheStoreHangsTheModelGoesOnAndWhatDoesNotFitIsAGap() throws Exception {
        try (Handoff intake = new Handoff(8 << 20, _ -> {}, losses::add)) {
            LiveDecoder live = new LiveDecoder(
                    new LiveDecoder.Audience(List.of(_ -> {}), List.of(), List.of()), 0, _ -> {}, losses::add);
            Pipeline pipeline = new Pipeline(intake, sink -> sink, this::store, () -> {}, live, losses::add);
            pipeline.start();
            intake.put(Runs.start());
            ByteBuffer bytes = ByteBuffer.allocate(Batch.Records.MAX_BYTES);
            for (int serial = 1; serial <= BATCHES; serial++) {
                intake.put(new Batch.Records(RecordStream.SAMPLES, 0, serial, serial, 1, false, bytes));
                intake.put(new Batch.Mark(serial));
                intake.awaitDelivery(intake.queued(), Await.PATIENCE);
            }
            Await.until("the model to reach the last mark", () -> live.reachedNs() == BATCHES);
            assertThat(stored).hasValue(0);

            disk.release(Integer.MAX_VALUE);
            intake.finish();
            assertThat(pipeline.finish() && pipeline.close()).isTrue();
        }
        assertThat(inStoredGaps).hasPositiveValue().hasValue(BATCHES - stored.get());
        assertThat(losses.stream().mapToLong(Gap::count).sum()).isEqualTo(inStoredGaps.get());
    }

    private void store(Batch batch) {
        disk.acquireUninterruptibly();
        if (batch instanceof Batch.Records records) {
            stored.addAndGet(records.count());
        } else if (batch instanceof Batch.Note note && note.fact() instanceof Gap gap) {
            inStoredGaps.addAndGet(gap.count());
        }
    }
}
