package dev.ktrail.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.Batch;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.ModulesOverdue;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class HandoffTest {
    /** The consumer is a real thread, so the buffer wraps, restarts and overflows at unplanned moments. */
    @Property(tries = 10, seed = "20240611")
    void whatIsNotDeliveredIntactIsCounted(@ForAll long seed) throws Exception {
        Random random = new Random(seed);
        List<Long> delivered = new ArrayList<>();
        AtomicLong dropped = new AtomicLong();
        try (Handoff handoff = new Handoff(2 << 20, _ -> {}, _ -> {})) {
            Thread consumer = Thread.ofPlatform().start(() -> consume(handoff, delivered, dropped));
            ByteBuffer bytes = ByteBuffer.allocate(300_000);
            for (int serial = 0; serial < 500; serial++) {
                bytes.limit(1 + random.nextInt(bytes.capacity()));
                Arrays.fill(bytes.array(), (byte) serial);
                handoff.put(new Batch.Records(RecordStream.SAMPLES, 0, serial, serial, 1, false, bytes));
                handoff.put(new Batch.Mark(serial));
            }
            handoff.finish();
            consumer.join();
        }
        assertThat(delivered).isNotEmpty().isSorted().doesNotContain(-1L);
        assertThat(delivered.size() + dropped.get()).isEqualTo(500);
    }

    private static void consume(Handoff handoff, List<Long> delivered, AtomicLong dropped) {
        Handoffs.deliver(handoff, batch -> {
            if (batch instanceof Batch.Records records) {
                boolean intact = true;
                for (int at = 0; at < records.bytes().limit(); at += 7) {
                    intact &= records.bytes().get(at) == (byte) records.firstNs();
                }
                delivered.add(intact ? records.firstNs() : -1);
            } else if (batch instanceof Batch.Note note && note.fact() instanceof Gap gap) {
                dropped.addAndGet(gap.count());
            }
        });
    }

    @Test
    void aHoldLapsesAndItsFactsComeLate() throws Exception {
        try (Handoff handoff = new Handoff(2 << 20, _ -> {}, _ -> {})) {
            Outbox outbox = new Outbox(handoff, 0);
            FactSink.Hold baseline = outbox.holdAtLastMark(new ModulesOverdue(0));
            outbox.mark(2 * Outbox.MAX_HOLD_NS);
            assertThat(outbox.markNs()).isZero();
            baseline.close();

            outbox.limitHolds();
            FactSink.Hold stuck = outbox.holdAtLastMark(new ModulesOverdue(1));
            outbox.mark(Outbox.MAX_HOLD_NS);
            assertThat(stuck.lapsed()).isFalse();
            outbox.mark(Outbox.MAX_HOLD_NS + 1);
            assertThat(stuck.lapsed()).isTrue();
            stuck.publish(RecordStream.CHANGES, new Feature("kcore", true, null));

            List<Batch> batches = new ArrayList<>();
            handoff.finish();
            Handoffs.deliver(handoff, batches::add);
            assertThat(batches)
                    .extracting("timeNs")
                    .containsSubsequence(0L, Outbox.MAX_HOLD_NS + 1, Outbox.MAX_HOLD_NS + 1);
            assertThat(batches)
                    .filteredOn(Batch.Note.class::isInstance)
                    .extracting("fact")
                    .containsExactly(new ModulesOverdue(1), new Feature("kcore", true, null));
        }
    }

    @Test
    void aConsumerThatHangsForDaysCostsNoFactAndNoCount() throws Exception {
        AtomicLong told = new AtomicLong();
        List<Batch> batches = new ArrayList<>();
        Batch.Note late = new Batch.Note(RecordStream.CHANGES, 500_000, false, new Feature("kcore", true, null));
        try (Handoff handoff = new Handoff(4096, _ -> {}, gap -> told.addAndGet(gap.count()))) {
            ByteBuffer tooLarge = ByteBuffer.allocate(4096);
            for (int i = 0; i < 500_000; i++) {
                handoff.put(new Batch.Records(RecordStream.SAMPLES, 0, i, i, 1, false, tooLarge));
                handoff.put(new Batch.Mark(i));
            }
            assertThat(told).hasValue(500_000);
            handoff.put(late);
            handoff.put(new Batch.Mark(500_000));
            handoff.finish();
            Handoffs.deliver(handoff, batches::add);
        }
        assertThat(batches).hasSize(5).contains(late).endsWith(new Batch.Mark(500_000));
        assertThat(((Batch.Note) batches.get(3)).fact())
                .isEqualTo(new Gap(Gap.Reason.HANDOFF_FULL, RecordStream.SAMPLES, null, null, 499_999L, 1L, 499_999L));
    }

    @Test
    void factsAreBoundedTooAndTheirLossLeavesAGap() throws Exception {
        try (Handoff handoff = new Handoff(2 << 20, _ -> {}, _ -> {})) {
            Feature fact = new Feature("kcore", true, null);
            for (int i = 0; i < 1_000_000; i++) {
                handoff.put(new Batch.Note(RecordStream.CHANGES, i, false, fact));
            }
            List<Batch> batches = new ArrayList<>();
            handoff.finish();
            Handoffs.deliver(handoff, batches::add);
            long kept = batches.size();
            batches.clear();
            handoff.put(new Batch.Mark(2_000_000));
            Handoffs.deliver(handoff, batches::add);

            assertThat(kept).isLessThan(500_000);
            assertThat(((Batch.Note) batches.getFirst()).fact())
                    .isEqualTo(
                            new Gap(Gap.Reason.HANDOFF_FULL, RecordStream.CHANGES, null, null, null, kept, 999_999L));
        }
    }
}
