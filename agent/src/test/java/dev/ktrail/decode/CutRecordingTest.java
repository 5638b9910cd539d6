package dev.ktrail.decode;

import static dev.ktrail.decode.KernelStory.MILLISECOND;
import static dev.ktrail.format.RecordStream.CHANGES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.perf.RecordBytes;
import org.junit.jupiter.api.Test;

class CutRecordingTest {
    private final KernelStory story = new KernelStory().start();
    private final Context context = new Context();

    @Test
    void keepsWhatHappenedUpToAndAtTheCut() {
        story.batches().add(RecordBytes.batch(CHANGES, 0, symbol(1, 10), symbol(2, 20), symbol(3, 21)));
        story.at(30).mark();
        decodeUntil(20);
        assertThat(context.kernelSymbols().dynamic())
                .extracting(KernelSymbols.Dynamic::name)
                .containsExactly("s1", "s2");
        assertThat(context.nowNs()).isEqualTo(20 * MILLISECOND);
    }

    @Test
    void followsAStepOfTheWallClock() {
        story.at(5).fact(new ClockPair(5 * MILLISECOND, Runs.BOOT_WALL_NS + 1005 * MILLISECOND));
        story.batches().add(RecordBytes.batch(CHANGES, 0, symbol(1, 10), symbol(2, 20)));
        decodeUntil(1015);
        assertThat(context.kernelSymbols().dynamic())
                .extracting(KernelSymbols.Dynamic::name)
                .containsExactly("s1");
    }

    @Test
    void keepsAGapThatCoversTheCutThoughItWasNotedLater() {
        story.at(500).mark().at(900).gap(Gap.Reason.RING_FULL, 10, 800L).gap(Gap.Reason.HANDOFF_FULL, 700, 800L);
        decodeUntil(20);
        assertThat(context.gaps().all())
                .extracting(dated -> dated.gap().reason())
                .containsExactly(Gap.Reason.RING_FULL);
    }

    @Test
    void saysSoIfNoRecorderRanAtTheCut() {
        story.at(10).mark().at(50).start("boot-b");
        decodeUntil(20);
        assertThat(context.run().bootId()).isEqualTo("boot-a");
        assertThat(context.gaps().all())
                .extracting(DatedGap::gap)
                .containsExactly(
                        new Gap(Gap.Reason.NOT_RUNNING, null, null, null, null, 10 * MILLISECOND, 50 * MILLISECOND));
    }

    private static byte[] symbol(int number, long millis) {
        return RecordBytes.ksymbol(0xffffffffc0000000L + 64L * number, 64, 1, false, "s" + number)
                .trailer(7, 7, millis * MILLISECOND)
                .build();
    }

    private void decodeUntil(long millis) {
        Decoder decoder = new Decoder(context, new Listener() {});
        Recording cut = new CutRecording(story.recording(), Runs.BOOT_WALL_NS + millis * MILLISECOND);
        try (BatchSource source = cut.read(Recording.Query.everything())) {
            for (Batch batch = source.next(); batch != null; batch = source.next()) {
                decoder.accept(batch);
            }
        }
        decoder.finish();
    }
}
