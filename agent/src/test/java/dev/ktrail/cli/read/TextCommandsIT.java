package dev.ktrail.cli.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.decode.KernelStory;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.journal.JournalWriter;
import dev.ktrail.testing.Ktrail;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code disasm} and {@code verify} on a stored story. Real kernels are in {@code KernelTextIT}. */
class TextCommandsIT {
    private static final long TRAMPOLINE = 0xffffffffc0100000L;

    @TempDir
    private Path folder;

    @Test
    void disasmShowsEachSymbolOfANameAsOfATimeWithTheGapsBefore() {
        KernelStory story = new KernelStory().start();
        for (long address : new long[] {TRAMPOLINE, TRAMPOLINE + 0x2000}) {
            story.at(1000)
                    .ksymbol(address, 1, Ksymbol.KIND_OOL, false, "ftrace_trampoline")
                    .poke(address, "", "c3");
        }
        story.at(2000).gap(Gap.Reason.RING_FULL, 1500, 1600L);
        Path recording = store(story.at(4000)
                .ksymbol(TRAMPOLINE, 1, Ksymbol.KIND_OOL, true, "ftrace_trampoline")
                .at(5000));
        assertThat(Ktrail.json("disasm", recording, "ftrace_trampoline", "--at", "2026-03-01T00:00:03Z"))
                .extracting(line -> line.get("type"), line -> line.get("address"), line -> line.get("text"))
                .containsExactly(
                        tuple("instruction", "0xffffffffc0100000", "ret"),
                        tuple("instruction", "0xffffffffc0102000", "ret"),
                        tuple("gap", null, null));
        assertThat(Ktrail.run("disasm", recording, "ffffffffc0100000").expect(1).stderr())
                .contains("/proc/kcore");
    }

    @Test
    void disasmExplainsWhatItCannotShow() {
        Path recording =
                store(new KernelStory().start().baseline(KernelStory.image()).at(1000));
        assertThat(Ktrail.run("disasm", recording, "dummy:vfs_read").expect(1).stderr())
                .contains("no such symbol");
        assertThat(Ktrail.run("disasm", recording, "0xfffg").expect(2).stderr()).contains("neither an address nor");
        assertThat(Ktrail.run("disasm", recording, "vfs_read", "--at=-1h")
                        .expect(1)
                        .stderr())
                .contains("starts at 2026-03-01");
    }

    @Test
    void verifyNeedsABaselineOfThisBoot() throws IOException {
        KernelStory story =
                new KernelStory().start().baseline(KernelStory.image()).at(1000);
        assertThat(Ktrail.run("verify", store(story)).expect(1).stderr()).contains("running boot");
        story = new KernelStory()
                .at(2000)
                .start(Files.readString(Path.of("/proc/sys/kernel/random/boot_id"))
                        .strip());
        story.fact(new Feature("kcore", false, "it was masked")).at(3000);
        assertThat(Ktrail.run("verify", store(story)).expect(1).stderr()).contains("no baseline", "it was masked");
    }

    private Path store(KernelStory story) {
        Path recording = folder.resolve("rec");
        try (JournalWriter writer = JournalWriter.open(JournalSettings.of(recording))) {
            story.mark().batches().forEach(writer::accept);
        }
        return recording;
    }
}
