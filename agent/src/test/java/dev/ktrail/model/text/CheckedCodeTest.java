package dev.ktrail.model.text;

import static dev.ktrail.decode.KernelStory.VFS_MKDIR;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.KernelStory;
import dev.ktrail.format.Blob;
import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.fact.BlobCodec;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.CodeCheck.Deviation;
import dev.ktrail.format.fact.CodeCheck.Reference;
import dev.ktrail.format.fact.CodeCheck.Region;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.TextScan;
import java.util.List;
import org.junit.jupiter.api.Test;

/** How the findings against the vendor's files and those of the scans add up. */
class CheckedCodeTest {
    private static final long PADDING = VFS_MKDIR - 3;
    private static final String TAMPERED = "__pfx_vfs_mkdir+0xd  90 -> f4  ";
    private static final Deviation IN_TEXT = deviation(Region.TEXT, Reference.FILE);

    private final KernelStory story = new KernelStory().start();

    @Test
    void aByteThatWasWrongInTheBaselineStandsUntilItIsPutRight() {
        story.baseline(tampered()).at(3000).fact(check(IN_TEXT)).at(4000).fact(check(IN_TEXT));
        assertThat(Played.of(story).told()).containsExactly(TAMPERED + "unexplained");
        assertThat(Played.of(story).text().unexplainedBytes()).hasValue(1);

        story.fact(putRight());
        assertThat(Played.of(story).text().unexplainedBytes()).hasValue(0);
    }

    @Test
    void aCheckpointGivesTheSameCountThoughItsCheckIsNewerThanItsScan() {
        story.checkpoint(true).baseline(tampered());
        story.fact(putRight())
                .at(20_000)
                .fact(check(IN_TEXT))
                .checkpoint(false)
                .at(21_000)
                .mark();
        assertThat(Played.of(story).told()).isEmpty();
        assertThat(Played.of(story).text().unexplainedBytes()).hasValue(0);
    }

    @Test
    void theFileExposesWhatAGapExcused() {
        story.baseline(KernelStory.image());
        story.fact(Played.scan(story, 10_000, tampered(), true)).at(15_000).fact(check(IN_TEXT));
        assertThat(Played.of(story).told()).containsExactly(TAMPERED + "during_gap", TAMPERED + "unexplained");
    }

    @Test
    void whatBothFindIsToldOnce() {
        story.baseline(KernelStory.image()).at(5000).fact(check(IN_TEXT));
        story.fact(Played.scan(story, 10_000, tampered(), false));
        assertThat(Played.of(story).told()).containsExactly(TAMPERED + "unexplained");
        assertThat(Played.of(story).text().unexplainedBytes()).hasValue(1);
    }

    @Test
    void aDifferenceFromTheFileNeedsNoBaseline() {
        story.at(3000).fact(check(IN_TEXT)).at(4000).fact(check(IN_TEXT));

        assertThat(Played.of(story).told()).containsExactly(TAMPERED + "unexplained");
        assertThat(Played.of(story).text().unexplainedBytes()).hasValue(1);
    }

    @Test
    void aKernelThatMayPatchInSilenceExcusesNoDifferenceFromAFile() {
        story.baseline(KernelStory.image()).fact(Feature.NO_KPROBE_POKES);
        story.at(3000)
                .fact(check(deviation(Region.MODULE, Reference.RECORDING), deviation(Region.MODULE, Reference.FILE)));
        assertThat(Played.of(story).told()).containsExactly(TAMPERED + "unreported", TAMPERED + "unexplained");
        assertThat(Played.of(story).text().unexplainedBytes()).hasValue(1);
    }

    private TextScan putRight() {
        Blob differences = new ByteRuns().add(PADDING, KernelStory.hex("90")).build();
        return new TextScan(story.at(10_000).since(9000), differences, new ByteRuns().build(), false, 0);
    }

    private static byte[] tampered() {
        byte[] image = KernelStory.image();
        KernelStory.write(image, PADDING, "f4");
        return image;
    }

    private static Deviation deviation(Region region, Reference reference) {
        return new Deviation(
                region, reference, new CodeCheck.Span(PADDING, 1), null, 0, true, PADDING, "9090", "f490", false);
    }

    private static CodeCheck check(Deviation... found) {
        return new CodeCheck(List.of(), BlobCodec.encode(new CodeCheck.Findings(List.of(found))));
    }
}
