package dev.ktrail.model.text;

import static dev.ktrail.decode.KernelStory.NOP;
import static dev.ktrail.decode.KernelStory.TEXT;
import static dev.ktrail.decode.KernelStory.VFS_MKDIR;
import static dev.ktrail.decode.KernelStory.VFS_READ;
import static dev.ktrail.format.perf.Ksymbol.KIND_BPF;
import static dev.ktrail.format.perf.Ksymbol.KIND_OOL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.decode.KernelStory;
import dev.ktrail.format.Blob;
import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.fact.DynamicCode;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.TextBaseline;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.junit.jupiter.api.Test;

/** Code over time, and the pokes that contradict it. */
class KernelTextTest {
    private static final long AREA = 0xffffffffc0100000L;
    private static final String CALL = "e811223344";

    private final KernelStory story = new KernelStory().start();

    @Test
    void isTheBaselinePlusEveryPoke() {
        story.baseline(KernelStory.image()).at(5000).poke(VFS_READ, NOP, CALL).poke(VFS_READ + 5, "55", "cc");
        Played played = Played.of(story);
        assertThat(played.hex(VFS_READ - 1, 9)).isEqualTo("90" + CALL + "cc4889");
        assertThat(played.hex(TEXT + KernelStory.TEXT_BYTES - 1, 9)).isEqualTo("cc");
        assertThat(played.told()).isEmpty();
    }

    @Test
    void keepsNothingOfAStormThatWasUndone() {
        story.baseline(KernelStory.image());
        for (boolean on : new boolean[] {true, false}) {
            for (long site = TEXT + 0x11000; site < TEXT + 0x27000; site += 16) {
                story.at(on ? 5000 : 6000).poke(site, on ? "cccccccccc" : CALL, on ? CALL : "cccccccccc");
            }
        }
        Played played = Played.of(story);
        assertThat(Objects.requireNonNull(played.text().image())
                        .region()
                        .written()
                        .count())
                .isZero();
        assertThat(played.told()).isEmpty();
    }

    @Test
    void knowsOnlyPokedBytesWithoutABaseline() {
        Played played = Played.of(story.at(1).poke(VFS_READ, NOP, CALL));
        assertThat(played.hex(VFS_READ, 9)).isEqualTo(CALL);
        assertThat(played.text().read(VFS_READ, 6)).isNull();
        assertThat(played.text().unexplainedBytes()).isEmpty();
    }

    @Test
    void anOutOfLineRegionIsFilledByPokesAndGoneAtItsEnd() {
        story.at(1)
                .ksymbol(AREA, 4096, KIND_OOL, false, "kprobe_insn_page")
                .poke(AREA, "", "55cc")
                .poke(AREA + 2, "", "53cc");
        assertThat(Played.of(story).hex(AREA, 9)).isEqualTo("55cc53cc");
        assertThat(Played.of(story.at(2).poke(AREA + 2, "53cc", "")).hex(AREA, 9))
                .isEqualTo("55cc");
        story.at(3).ksymbol(AREA, 4096, KIND_OOL, true, "kprobe_insn_page");
        story.at(4).ksymbol(AREA, 229, KIND_OOL, false, "ftrace_trampoline");
        assertThat(Played.of(story).hex(AREA, 9)).isEmpty();
    }

    @Test
    void takesBpfCodeFromKcoreForItsSymbolAlone() {
        story.at(1).ksymbol(AREA, 64, KIND_BPF, false, "bpf_trampoline_1");
        Blob runs = new ByteRuns()
                .add(AREA, KernelStory.hex("55" + NOP))
                .add(AREA + 64, KernelStory.hex("c3"))
                .build();
        story.at(2).fact(new DynamicCode(story.since(2), DynamicCode.Scope.BPF_TRAMPOLINES, runs));
        Played played = Played.of(story.at(5000).poke(AREA + 1, "cccccccccc", CALL));
        assertThat(played.hex(AREA, 9)).isEqualTo("55" + CALL);
        assertThat(played.hex(AREA + 64, 9)).isEmpty();
        assertThat(played.told()).isEmpty();
    }

    @Test
    void reportsOldBytesThatContradictTheModel() {
        story.baseline(KernelStory.image()).at(5000).poke(VFS_READ, "e9aabb0000", CALL);
        story.ksymbol(AREA, 229, KIND_OOL, false, "ftrace_trampoline")
                .poke(AREA, "", CALL)
                .poke(AREA, "e811223355", NOP);
        assertThat(Played.of(story).told())
                .containsExactly(
                        "vfs_read  0f1f44 -> e9aabb  unexplained", "ftrace_trampoline+0x4  44 -> 55  unexplained");
    }

    @Test
    void aPokeThatRacedWithTheBaselineContradictsNothing() {
        byte[] image = KernelStory.image();
        KernelStory.write(image, VFS_READ, "cc11223344");
        Played played = Played.of(story.baseline(image).at(1).poke(VFS_READ, NOP, CALL));
        assertThat(played.told()).isEmpty();
        assertThat(played.hex(VFS_READ, 5)).isEqualTo(CALL);
    }

    @Test
    void aGapNoticedAfterTheContradictionStillExplainsIt() {
        story.baseline(KernelStory.image()).at(5000).poke(VFS_READ, CALL, NOP);
        story.at(6000).gap(Gap.Reason.RING_FULL, 4000, 4900L);
        assertThat(Played.of(story).told()).containsExactly("vfs_read  " + NOP + " -> " + CALL + "  during_gap");
    }

    @Test
    void aGapThatBeganAfterTheContradictionDoesNot() {
        story.baseline(KernelStory.image()).at(5000).poke(VFS_READ, CALL, NOP);
        story.at(6000).gap(Gap.Reason.RING_FULL, 5500, 5900L);
        assertThat(Played.of(story).mismatches())
                .extracting(TextMismatch::cause)
                .containsExactly(TextMismatch.Cause.UNEXPLAINED);
    }

    @Test
    void moduleMemoryMayBeReusedWithoutARecord() {
        story.at(1).poke(AREA, NOP, CALL).at(2).moduleLoad("other").at(3).poke(AREA, NOP, CALL);
        assertThat(Played.of(story).told()).isEmpty();
        assertThat(Played.of(story.at(4).poke(AREA, NOP, CALL)).told()).hasSize(1);
    }

    @Test
    void withoutABaselineAGapExplainsOnlyBytesLastPokedBeforeIt() {
        story.at(1)
                .poke(VFS_READ, NOP, CALL)
                .at(5)
                .gap(Gap.Reason.RING_FULL, 2, 4L)
                .at(6)
                .poke(VFS_MKDIR, NOP, CALL);
        story.at(9000).poke(VFS_READ, NOP, CALL).poke(VFS_MKDIR, NOP, CALL);
        assertThat(Played.of(story).mismatches())
                .extracting(TextMismatch::address, TextMismatch::cause)
                .containsExactly(
                        tuple(VFS_READ, TextMismatch.Cause.DURING_GAP),
                        tuple(VFS_MKDIR, TextMismatch.Cause.UNEXPLAINED));
    }

    @Test
    void aDamagedChunkOfTheBaselineIsUnknownAndRaisesNoAlarm() {
        ByteBuffer encoded = Blob.of(KernelStory.image()).encoded();
        int secondFrame = encoded.getInt(16 + 12);
        encoded.put(secondFrame + 5, (byte) ~encoded.get(secondFrame + 5));
        story.fact(new TextBaseline(story.since(0), TEXT, Blob.stored("0".repeat(32), () -> encoded), true));
        Played played = Played.of(story.at(5000).poke(VFS_MKDIR, NOP, CALL));
        assertThat(played.hex(VFS_MKDIR, 9)).isEqualTo(CALL);
        assertThat(played.hex(VFS_READ, 5)).isEqualTo(NOP);
        assertThat(played.told()).isEmpty();
    }
}
