package dev.ktrail.inventory;

import static dev.ktrail.inventory.FakeKernel.AREA;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.decode.KernelStory;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.EarlierKnowledge;
import dev.ktrail.format.fact.DynamicCode;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.fact.EarlierModel;
import dev.ktrail.format.fact.EarlierText;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.FactCodec;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.testing.Await;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SnapshotTest {
    private final FakeKernel kernel;

    SnapshotTest(@TempDir Path root) throws IOException {
        kernel = new FakeKernel(root);
    }

    @ParameterizedTest
    @CsvSource({"arch_arm_kprobe, true", "arch_arm_kprobe kprobe_cache_get_kallsym, false", "vfs_read, false"})
    void tellsAKernelThatDoesNotReportKprobesByItsSymbols(String names, boolean silent) throws IOException {
        kernel.write(
                "proc/kallsyms", FakeKernel.IMAGE_SYMBOLS + names.replaceAll("(\\w+) ?", "ffffffff81000100 T $1\n"));
        assertThat(RunningKernel.snapshot(kernel.paths, false).stream()
                        .anyMatch(batch ->
                                batch instanceof Batch.Note note && note.fact().equals(Feature.NO_KPROBE_POKES)))
                .isEqualTo(silent);
    }

    /** The layout is that of a livepatch on Linux 7.3, where init code directly follows the rest. */
    @ParameterizedTest
    @CsvSource({"Live, fix_open patch", "Loading, fix_open fix_init patch names"})
    void keepsALivepatchsInitSymbolsOnlyWhileItLoads(String state, String kept) throws IOException {
        kernel.write("proc/kallsyms", FakeKernel.IMAGE_SYMBOLS + """
                ffffffffc0001010 t fix_open\t[fix]
                ffffffffc0002010 t fix_init\t[fix]
                ffffffffc0040020 d patch\t[fix]
                ffffffffc0044000 d names\t[fix]
                """);
        kernel.write("proc/modules", "fix 16384 1 - " + state + " 0xffffffffc0001000 (OEK)\n");
        kernel.write("sys/module/fix/sections/.text", "0xffffffffc0001000\n");
        kernel.write("sys/module/fix/sections/.init.text", "0xffffffffc0002000\n");
        kernel.write("sys/module/fix/sections/.data", "0xffffffffc0040000\n");
        kernel.write("sys/module/fix/sections/.init.data", "0xffffffffc0044000\n");
        snapshot();

        byte[] lines =
                only(ModuleTable.class).modules().getFirst().kallsyms().open().readAllBytes();
        assertThat(new String(lines, StandardCharsets.UTF_8).lines().map(line -> line.split("\\s", -1)[2]))
                .containsExactly(kept.split(" ", -1));
    }

    @Test
    void readsEverythingThatWasThereBefore() throws IOException {
        kernel.write("proc/kallsyms", FakeKernel.IMAGE_SYMBOLS + """
                ffffffffc0000000 t fix_open\t[fix]
                ffffffffc0001000 d secret\t[fix]
                ffffffffc0008000 t ftrace_trampoline\t[__builtin__ftrace]
                ffffffffc000a100 t bpf_trampoline_6442495626\t[bpf]
                ffffffffc000a000 t bpf_prog_03b3f5f931493a53_count\t[bpf]
                """);
        kernel.write("proc/modules", "fix 16384 1 - Live 0xffffffffc0000000 (OEK)\n");
        kernel.write("sys/kernel/livepatch/fix/enabled", "1\n");
        kernel.write("sys/kernel/livepatch/fix/transition", "0\n");
        kernel.write("sys/kernel/livepatch/fix/vmlinux/vfs_open,1/.keep", "");
        kernel.write(FakeKernel.FUNCTIONS, "vfs_open (1) R I\n");
        kernel.writeMemory(AREA + 0xa000, "55c3cc90" + "cc".repeat(40));
        snapshot();

        assertThat(only(KernelSymbolTable.class).kallsyms().open()).hasContent(FakeKernel.IMAGE_SYMBOLS);
        assertThat(only(TextBaseline.class).text().open()).hasBinaryContent(KernelStory.image());
        KernelModule module = only(ModuleTable.class).modules().getFirst();
        assertThat(module.taints()).isEqualTo("OEK");
        assertThat(module.text())
                .as("the code, and none of the data")
                .extracting(Blob::size)
                .isEqualTo(4096);
        assertThat(only(DynamicSymbols.class).regions())
                .extracting(
                        region -> region.address() - AREA, DynamicSymbols.Region::length, DynamicSymbols.Region::kind)
                .containsExactly(tuple(0x8000L, 4096, 2), tuple(0xa000L, 0x100, 1), tuple(0xa100L, 4096, 1));
        assertThat(FakeKernel.runs(only(DynamicCode.class).runs())).containsEntry(AREA + 0xa000, "55c3cc90");
        HookInventory hooks = only(HookInventory.class);
        assertThat(hooks.enabledFunctions()).isEqualTo(KernelStory.text("vfs_open (1) R I\n"));
        assertThat(hooks.livepatches())
                .containsExactly(new HookInventory.Livepatch(
                        "fix",
                        true,
                        false,
                        null,
                        List.of(new HookInventory.PatchedFunction("vmlinux", "vfs_open", 1))));
        assertThat(hooks)
                .extracting(HookInventory::ftraceEnabled, HookInventory::ftraceFailed)
                .containsExactly(true, false);
        assertThat(missing()).containsOnlyKeys("hook_tables");
        assertThat(missing().get("hook_tables")).contains("init_task", "CONFIG_KALLSYMS_ALL");
        for (Batch.Note note : kernel.notes) {
            Map<String, Blob> blobs = new HashMap<>();
            byte[] stored = FactCodec.encode(note.fact(), blob -> blobs.put(blob.name(), blob));
            assertThat(FactCodec.decode(stored, blobs::get)).isEqualTo(note.fact());
        }
    }

    @Test
    void goesOnWithAMaskedKcore() throws IOException {
        kernel.write("proc/kcore", "");
        snapshot();
        assertThat(missing()).containsOnlyKeys("kcore", "hook_tables");
        assertThat(missing().get("kcore")).contains("empty", "cannot be verified", "CAP_SYS_RAWIO");
        assertThat(kernel.facts(TextBaseline.class)).isEmpty();
        assertThat(only(HookInventory.class).enabledFunctions()).isNotNull();
    }

    @Test
    void goesOnWithHiddenAddresses() throws IOException {
        kernel.write(
                "proc/kallsyms",
                "0000000000000000 T _stext\n0000000000000000 t ftrace_trampoline\t[__builtin__ftrace]\n");
        snapshot();
        assertThat(missing()).containsOnlyKeys("kallsyms", "kcore", "hook_tables");
        assertThat(missing().get("kallsyms")).contains("CAP_SYSLOG");
        assertThat(kernel.facts(DynamicSymbols.class)).isEmpty();
    }

    @Test
    void goesOnWithoutTracefsAndDebugfs() throws IOException {
        Files.delete(kernel.paths.of(FakeKernel.FUNCTIONS));
        Files.delete(kernel.paths.of("sys/kernel/tracing"));
        Files.delete(kernel.paths.of("sys/kernel/debug/kprobes/list"));
        snapshot();
        assertThat(missing()).containsOnlyKeys("tracefs", "kprobe_list", "hook_tables");
        assertThat(List.of(missing().get("tracefs"), missing().get("kprobe_list")))
                .allMatch(detail -> detail.contains("mount -t"));
        assertThat(only(HookInventory.class))
                .extracting(HookInventory::enabledFunctions, HookInventory::kprobes)
                .containsOnlyNulls();
    }

    @Test
    void aListThatCannotBeReadIsUnknownAndNotEmpty() throws IOException {
        Files.delete(kernel.paths.of("proc/modules"));
        Files.createSymbolicLink(kernel.paths.of("proc/modules"), Path.of("/dev/null"));
        kernel.write("sys/kernel/livepatch", "no folder");

        snapshot();
        Files.delete(kernel.paths.of("proc/modules"));

        assertThat(kernel.facts(ModuleTable.class)).isEmpty();
        assertThat(only(HookInventory.class).livepatches()).isNull();
        assertThat(missing().get("module_list")).contains("/proc/modules", "mounted over");
        assertThat(missing()).containsKey("livepatch_list");
    }

    /** Like the sysctl after ftrace_kill(), this file opens and then refuses to be read. */
    @Test
    void noticesThatFtraceHasFailed() throws IOException {
        Path sysctl = kernel.paths.of("proc/sys/kernel/ftrace_enabled");
        Files.delete(sysctl);
        Files.createSymbolicLink(sysctl, Path.of("/proc/self/mem"));
        snapshot();
        Files.delete(sysctl);
        assertThat(only(HookInventory.class))
                .extracting(HookInventory::ftraceEnabled, HookInventory::ftraceFailed)
                .containsExactly(null, true);
    }

    @Test
    void releasesEveryHoldHoweverItEnds() throws InterruptedException {
        Inventory.Settings settings = new Inventory.Settings(Duration.ZERO, Duration.ZERO);
        new Inventory(kernel.paths, kernel, settings, EarlierKnowledge.NONE).stop();
        Inventory inventory = new Inventory(kernel.paths, kernel, settings, new EarlierKnowledge() {
            @Override
            public Optional<EarlierModel> hooks() {
                throw new IllegalStateException("broken");
            }

            @Override
            public Optional<EarlierText> text(TextBaseline baseline) {
                return Optional.empty();
            }
        });
        inventory.start();
        inventory.awaitBaseline(Await.PATIENCE);
        inventory.stop();
        inventory.observe(
                (Batch.Records) new KernelStory().moduleLoad("late").batches().getFirst(), kernel::hold);
        assertThat(kernel.openHolds).hasValue(0);
        assertThat(inventory.worker().failure()).hasMessage("broken");
    }

    @Test
    @Tag("slow")
    void aStopGivesUpOnAFirstSnapshotThatHangs() throws InterruptedException {
        Semaphore lock = new Semaphore(0);
        Inventory.Settings settings = new Inventory.Settings(Duration.ZERO, Duration.ZERO);
        Inventory inventory = new Inventory(kernel.paths, kernel, settings, new EarlierKnowledge() {
            @Override
            public Optional<EarlierModel> hooks() {
                lock.acquireUninterruptibly();
                return Optional.empty();
            }

            @Override
            public Optional<EarlierText> text(TextBaseline baseline) {
                return Optional.empty();
            }
        });
        inventory.start();
        inventory.stop();
        assertThat(inventory.awaitBaseline(Duration.ZERO)).isFalse();
        lock.release();
        assertThat(inventory.worker().join(Await.PATIENCE)).isTrue();
    }

    private void snapshot() {
        for (Batch batch : RunningKernel.snapshot(kernel.paths, false)) {
            if (batch instanceof Batch.Note note) {
                kernel.notes.add(note);
            }
        }
    }

    private <T extends Fact> T only(Class<T> type) {
        assertThat(kernel.facts(type)).hasSize(1);
        return kernel.facts(type).getFirst();
    }

    private Map<String, String> missing() {
        return kernel.facts(Feature.class).stream()
                .filter(feature -> feature.detail() != null)
                .collect(Collectors.toMap(Feature::name, Feature::detail));
    }
}
