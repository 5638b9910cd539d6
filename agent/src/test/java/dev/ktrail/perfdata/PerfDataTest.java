package dev.ktrail.perfdata;

import static dev.ktrail.perfdata.PerfFile.round;
import static dev.ktrail.perfdata.PerfFile.sample;
import static dev.ktrail.perfdata.PerfFile.trailer;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.model.text.KernelText;
import dev.ktrail.perfdata.convert.EventTable;
import dev.ktrail.perfdata.file.FileFormat;
import dev.ktrail.testing.Programs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A file as a run: its order, its gaps, its context, and what is said of one that is cut or foreign. */
class PerfDataTest {
    private static final long TEXT = 0xffffffff9b600000L;
    private static final long MODULE = 0xffffffffc0100000L;

    @TempDir
    Path directory;

    private Path save(String name, byte[] bytes) throws IOException {
        Files.createDirectories(directory.resolve(name).resolveSibling(""));
        return Files.write(directory.resolve(name), bytes);
    }

    private Path save(String name, String text) throws IOException {
        return save(name, text.getBytes(StandardCharsets.UTF_8));
    }

    private Decoded decode(PerfFile file) throws IOException {
        return Decoded.of(save("perf.data", file.asFile()));
    }

    private static RecordBytes poke(int pid, long timeNs, int cpu) {
        return trailer(RecordBytes.poke(TEXT, new byte[] {1}, new byte[] {2}), pid, timeNs, cpu);
    }

    @Test
    void marksOnlyWhatALaterRoundHasSettled() throws IOException {
        PerfFile file = PerfFile.plain()
                .add(sample(1, 5, 30, 0), round())
                .add(sample(1, 5, 50, 0), sample(1, 5, 20, 1), round())
                .add(sample(1, 5, 40, 1), round());
        Path path = save("perf.data", file.asFile());
        List<Long> marks = new ArrayList<>();
        Listener listener = new Listener() {
            @Override
            public void advance(long monoNs) {
                marks.add(monoNs);
            }
        };
        PerfData recording = PerfData.open(path, null, _ -> {});

        Decoded.replay(recording, new Context(), listener);

        assertThat(marks).containsExactly(30L, 50L, 51L);
        assertThat(recording.span()).isEqualTo(new Recording.Span(19, 51));
        assertThat(Decoded.of(path).lines()).extracting("mono_ns").containsExactly("20", "30", "40", "50");
    }

    @Test
    void mergesTheFilesOfAThreadedRecording() throws IOException {
        save("rec/data", PerfFile.plain().add(round()).asFile());
        for (int cpu = 0; cpu < 3; cpu++) {
            PerfFile ring = new PerfFile();
            for (long step = 1; step <= 1000; step++) {
                ring.add(sample(1, 5, step * 1_000_000 * (cpu + 1) + cpu, cpu));
            }
            save("rec/data." + cpu, ring.records());
        }

        List<Long> times = Decoded.of(directory.resolve("rec")).lines().stream()
                .map(line -> Long.valueOf((String) line.get("mono_ns")))
                .toList();

        assertThat(times).hasSize(3000).isSorted();
    }

    @Test
    void countsEachLostRecordOnceThoughPerfRepeatsThemAtTheEnd() throws IOException {
        Decoded decoded = decode(PerfFile.plain()
                .add(sample(1, 5, 10, 0), sample(1, 5, 15, 1))
                .add(trailer(new RecordBytes(2, 0).u64(100, 7), 5, 40, 0), sample(1, 5, 40, 0))
                .add(trailer(new RecordBytes(13, 1 << 15).u64(1000), 0, 0, 0))
                .add(trailer(new RecordBytes(13, 0).u64(9), 0, 0, 0)));

        assertThat(decoded.context().gaps().all())
                .extracting("gap")
                .containsExactly(
                        new Gap(Gap.Reason.RING_FULL, null, 0, null, 7L, 10L, 40L),
                        new Gap(Gap.Reason.RING_FULL, null, null, null, 2L, 15L, 40L));
        assertThat(decoded.damage()).isEmpty();
    }

    @Test
    void showsThrottlingAsAGap() throws IOException {
        Decoded decoded = decode(PerfFile.plain()
                .add(trailer(new RecordBytes(5, 0).u64(10, 100, 100), 5, 10, 1))
                .add(trailer(new RecordBytes(6, 0).u64(30, 100, 100), 5, 30, 1)));

        assertThat(decoded.context().gaps().all())
                .extracting("gap")
                .containsExactly(new Gap(Gap.Reason.RATE_LIMITED, RecordStream.SAMPLES, 1, null, null, 10L, 30L));
    }

    @Test
    void knowsWhoPokedFromTaskRecordsThatComeLaterInTheFile() throws IOException {
        Path file = save(
                "perf.data",
                PerfFile.plain()
                        .add(
                                trailer(RecordBytes.comm(2, 2, "kthreadd"), 0, 0, 0),
                                trailer(RecordBytes.fork(9, 2, 9, 2), 0, 0, 0))
                        .add(poke(5, 30, 0), poke(9, 31, 0), poke(5, 50, 0))
                        .add(trailer(RecordBytes.comm(5, 5, "tool"), 5, 10, 1))
                        .add(trailer(PerfFile.mmap(2, 5, 0x1000, 1, 0, "/bin/tool"), 5, 11, 1))
                        .add(trailer(PerfFile.mmap(2, 5, 0x2000, 1, 0, "/lib/libc.so"), 5, 12, 1))
                        .add(trailer(RecordBytes.comm(5, 5, "next"), 5, 40, 1))
                        .asFile());
        Context context = new Context();
        List<ProcessIdentity> who = new ArrayList<>();
        Decoded.replay(PerfData.open(file, null, _ -> {}), context, new Listener() {
            @Override
            public void record(PerfRecord record) {
                if (record.type() == RecordType.TEXT_POKE) {
                    who.add(context.processes().identity(record.tid()));
                }
            }
        });

        assertThat(who)
                .extracting("comm", "exe", "kernelThread")
                .containsExactly(
                        tuple("tool", "/bin/tool", false), tuple("kthreadd", null, true), tuple("next", null, false));
    }

    private static PerfFile inKernelAndModule() {
        return PerfFile.plain()
                .add(trailer(PerfFile.mmap(1, -1, TEXT, 0x1000, TEXT, "[kernel.kallsyms]_text"), 0, 0, 0))
                .add(trailer(PerfFile.mmap(1, -1, MODULE, 0x1000, 0, "/lib/modules/6.1/my-mod.ko.xz"), 0, 0, 0))
                .add(sample(TEXT + 0x12, 5, 10, 0), sample(MODULE + 3, 5, 20, 0));
    }

    private static String kallsyms(long text) {
        return "%x T _text\n%x T _stext\n%x T vfs_read\n%x T _etext\n%x t mod_read\t[my_mod]\n%x t ftrace_trampoline\t[__builtin__ftrace]\n"
                .formatted(text, text, text + 0x10, text + 0x20, MODULE, MODULE + 0x8000);
    }

    @Test
    void namesKernelAddressesOnlyFromWhatItIsGiven() throws IOException {
        Path file = save("perf.data", inKernelAndModule().asFile());

        Decoded bare = Decoded.of(file);
        Decoded sameBoot = Decoded.of(file, save("same", kallsyms(TEXT)));
        Decoded otherBoot = Decoded.of(file, save("other", kallsyms(0xffffffff81000000L)));

        assertThat(bare.lines())
                .extracting("function", "module")
                .containsExactly(tuple(null, null), tuple(null, "my_mod"));
        assertThat(sameBoot.lines())
                .extracting("function", "offset")
                .containsExactly(tuple("vfs_read", 2L), tuple("mod_read", 3L));
        assertThat(sameBoot.warnings()).isEmpty();
        assertThat(otherBoot.lines())
                .extracting("function", "offset")
                .containsExactly(tuple("vfs_read", 2L), tuple(null, 3L));
        assertThat(otherBoot.warnings()).singleElement().asString().contains("not from the recorded boot");
    }

    @Test
    void refusesAKallsymsThatCannotServe() throws IOException {
        Path file = save("perf.data", inKernelAndModule().asFile());
        Path hidden = save("hidden", "0000000000000000 T _text\n");

        assertThatThrownBy(() -> Decoded.of(file, hidden)).hasMessageContaining("copy /proc/kallsyms as root");
        assertThatThrownBy(() -> Decoded.of(file, directory.resolve("absent")))
                .hasMessageContaining("No such file or directory");
    }

    @Test
    void takesSymbolsAndCodeFromAKcoreDirectoryAndReportsACutCopy() throws IOException {
        save("rec/data", inKernelAndModule().asFile());
        save("rec/kcore_dir/kallsyms", kallsyms(TEXT));
        save("rec/kcore_dir/modules", "my_mod 4096 0 - Live 0x%x (OE)\n".formatted(MODULE));
        ByteBuffer kcore =
                PerfFile.buffer(0x300).putInt(0, 0x464c457f).putLong(32, 64).putShort(56, (short) 2);
        kcore.putInt(64, 1)
                .putLong(72, 0x100)
                .putLong(80, TEXT)
                .putLong(96, 0x100)
                .put(0x110, (byte) 0x55);
        kcore.putInt(120, 1)
                .putLong(128, 0x200)
                .putLong(136, MODULE)
                .putLong(152, 0x100)
                .put(0x203, (byte) 0x66);
        save("rec/kcore_dir/kcore", FileFormat.array(kcore));
        Context context = new Context();
        KernelText text = new KernelText(context, _ -> {});

        assertThat(Decoded.replay(PerfData.open(directory.resolve("rec/data"), null, _ -> {}), context, text))
                .isEmpty();
        assertThat(text.read(TEXT + 0x10, 1)).containsExactly(0x55);
        assertThat(text.read(MODULE + 3, 1)).containsExactly(0x66);
        assertThat(context.kernelSymbols().modules())
                .extracting("listed.taints")
                .containsExactly("OE");
        assertThat(context.kernelSymbols().dynamic()).extracting("name").containsExactly("ftrace_trampoline");

        save("rec/kcore_dir/kcore", FileFormat.array(kcore.limit(0x210)));
        Decoded cut = Decoded.of(directory.resolve("rec"));
        assertThat(cut.damage()).containsExactly("it is cut short or malformed");
        assertThat(cut.lines()).extracting("function").containsExactly("vfs_read", "mod_read");
    }

    @Test
    void givesEveryWholeRecordOfAFileThatIsCutAnywhere() throws IOException {
        PerfFile file = PerfFile.plain().add(sample(1, 5, 10, 0), sample(1, 5, 20, 0), sample(1, 5, 30, 0));
        byte[] whole = file.asFile();
        int firstRecord = whole.length - 3 * 48;
        for (int length = 8; length < whole.length; length++) {
            Decoded decoded = Decoded.of(save("perf.data", Arrays.copyOf(whole, length)));

            assertThat(decoded.ofType("sample"))
                    .as("cut at %d", length)
                    .hasSize(Math.max(0, length - firstRecord) / 48);
            assertThat(decoded.damage()).as("cut at %d", length).anyMatch(problem -> problem.contains("cut short"));
            assertThat(decoded.ofType("gap")).extracting("reason", "to").containsExactly(tuple("damaged", null));
        }
    }

    @Test
    void losesNoRecordOfAFileThatIsCutAfterThem() throws IOException {
        byte[] whole = Files.readAllBytes(Programs.resource("interop/older-listener.data"));

        Decoded decoded = Decoded.of(save("perf.data", Arrays.copyOf(whole, whole.length - 1000)));

        assertThat(decoded.ofType("text_poke")).hasSize(16);
        assertThat(decoded.ofType("gap")).isEmpty();
        assertThat(decoded.damage()).singleElement().asString().contains("cut short after the records");
    }

    @Test
    void saysWhatAForeignFileIs() throws IOException {
        Map<String, String> problems = Map.of(
                "", "it is empty",
                "2ELIFREP and more", "big-endian",
                "PERFFILE and more", "first format",
                "#!/bin/sh", "neither a ktrail recording nor perf.data");
        for (Map.Entry<String, String> problem : problems.entrySet()) {
            Path file = save("foreign", problem.getKey());
            assertThatThrownBy(() -> Decoded.of(file))
                    .isInstanceOf(KtrailException.class)
                    .hasMessageContaining(problem.getValue());
        }
    }

    @Test
    void refusesThePokesOfAnotherArchitecture() throws IOException {
        Path file = save(
                "perf.data",
                PerfFile.plain()
                        .add(new RecordBytes(80, 0).u64(6).u32(8).text("aarch64"), poke(5, 10, 0))
                        .asPipe());

        assertThatThrownBy(() -> Decoded.of(file)).hasMessageContaining("aarch64 code");
    }

    @Test
    void stopsTakingEventsAtItsLimit() throws IOException {
        PerfFile file = new PerfFile();
        ByteBuffer dummy =
                PerfFile.attr(64, PerfFile.PLAIN, PerfFile.SAMPLE_ID_ALL).putLong(8, 9);
        IntStream.rangeClosed(0, EventTable.MAX_EVENTS).forEach(_ -> file.event(dummy));

        Decoded decoded = decode(file.add(sample(1, 5, 10, 0)));

        assertThat(decoded.ofType("sample")).hasSize(1);
        assertThat(decoded.damage()).singleElement().asString().contains("limit of 32768");
    }
}
