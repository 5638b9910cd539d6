package dev.ktrail.model.text;

import dev.ktrail.format.Batch;
import dev.ktrail.format.fact.EarlierText;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ModulesOverdue;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.journal.Journal;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One boot's worth of changes to kernel text, with the kernel's own view at each stage. The guest starts on one CPU, so
 * that the second CPU's arrival patches lock prefixes.
 */
final class TextScenario {
    static final long SEED = Long.getLong("ktrail.seed", 3);

    private static final Map<Kernel, FutureTask<TextScenario>> PLAYED = new ConcurrentHashMap<>();

    final Map<String, Long> symbols = new HashMap<>();
    final long padding;
    /** After random patches, with no gap so far. */
    final Dump patched;
    /** After more of them among CPU hotplug, once a scan has followed the last gap. */
    final Dump settled;
    /** The bytes of the trampoline that is older than the recording, at the time of {@link #patched}. */
    final Path trampoline;

    /** While the function tracer was on, and once it was off again. */
    final Instant traced;

    final Instant untraced;

    final long trampolineAddress;
    final Path recording;
    /** Played on 6.12 alone: each part costs the start of a JVM, and none depends on the kernel's version. */
    @Nullable
    Sequel sequel;

    private final Guest guest;
    private final String preamble;

    /** What followed: a verify, a restart, and a run with no kcore, no addresses, no tracefs and no debugfs. */
    record Sequel(Result verify, Path restarted, Result blindRun, Path blindRecording) {}

    /** The kernel image's code at a time. */
    record Dump(Instant time, Path file) {
        long wallNs() {
            return Duration.between(Instant.EPOCH, time).toNanos();
        }
    }

    /** @param overdue whether the emulator took longer over the module's symbols than the recorder waits for them */
    private record Tracing(Instant on, Instant off, boolean overdue) {}

    static TextScenario on(Kernel kernel) throws Exception {
        FutureTask<TextScenario> task = PLAYED.computeIfAbsent(kernel, _ -> new FutureTask<>(() -> play(kernel)));
        task.run();
        return task.get();
    }

    private static TextScenario play(Kernel kernel) throws IOException {
        String preamble = preamble(kernel);
        try (Guest guest = Guest.fresh(kernel).append("maxcpus=1").boot()) {
            return new TextScenario(guest, preamble);
        }
    }

    private TextScenario(Guest guest, String preamble) throws IOException {
        this.guest = guest;
        this.preamble = preamble;
        sh("add_kprobe p old vfs_rename");
        for (String line :
                sh("grep -wE '_[se]text|vfs_re(name|adv)|vfs_getattr|ftrace_trampoline|alternatives_enable_smp' /proc/kallsyms")
                        .lines()
                        .toList()) {
            symbols.put(line.split("\\s+", -1)[2], Long.parseUnsignedLong(line.substring(0, 16), 16));
        }
        trampolineAddress = address("ftrace_trampoline");
        RandomActions actions = new RandomActions(SEED);
        Running recorder = guest.record("-o", "rec", "--verify-interval", "3s");
        Tracing tracing = traceALoadingModule();
        for (int retries = 2; tracing.overdue() && retries > 0; retries--) {
            tracing = traceALoadingModule();
        }
        traced = tracing.on();
        untraced = tracing.off();
        sh(actions.patches(1, 0));
        sh("add_inner_kprobe lasting vfs_statfs");
        recorder.awaitStdout("+ kprobe  vfs_statfs");
        patched = dump("patched");
        trampoline = read(trampolineAddress, 512);
        sh(actions.patches(1, 2));
        long hotplugNs = uptimeNs();
        sh("echo 1 > /sys/devices/system/cpu/cpu1/online");
        awaitScanAfterGap(hotplugNs);
        settled = dump("settled");

        padding = findPadding();
        sh("insmod $SCRIBBLE address=0x%x value=0xf4".formatted(padding));
        recorder.awaitStdout("unexplained");
        recording = guest.kernel().name().equals(Kernel.V6_12) ? playSequel(recorder) : stopAndFetch(recorder);
    }

    Sequel sequel() {
        return Objects.requireNonNull(sequel);
    }

    /** A tracer that waits for a module patches it before the module's tracepoint fires. */
    private Tracing traceALoadingModule() {
        long startNs = uptimeNs();
        Instant on =
                Instant.parse(sh("trace_functions $TRACING 'vfs_read*' 'tcp_v4*' '*:mod:dummy'; modprobe dummy; now"));
        awaitRecorded(
                "the module's symbols",
                fact -> fact instanceof ModuleTable table
                        && table.read().fromNs() > startNs
                        && table.modules().stream()
                                .anyMatch(module -> module.name().equals("dummy")));
        boolean overdue = notes().stream()
                .anyMatch(note -> note.fact() instanceof ModulesOverdue late && late.sinceNs() > startNs);
        return new Tracing(on, Instant.parse(sh("rmmod dummy; trace_nothing $TRACING; now")), overdue);
    }

    private long uptimeNs() {
        return (long) (Double.parseDouble(sh("cut -d' ' -f1 /proc/uptime")) * 1e9);
    }

    private Path stopAndFetch(Running recorder) {
        recorder.stop().ok();
        return guest.fetch("rec");
    }

    /** Returns the recording as the first run left it. */
    private Path playSequel(Running first) {
        Result verify = guest.run("ktrail verify rec --format json");
        Path firstRun = stopAndFetch(first);

        sh("add_inner_kprobe unseen vfs_getattr");
        Running recorder = guest.record("-o", "rec");
        awaitRecorded("the comparison with the run before", fact -> fact instanceof EarlierText);
        Path restarted = stopAndFetch(recorder);

        recorder = guest.start("""
                echo 2 > /proc/sys/kernel/kptr_restrict
                exec unshare -m bash -ec 'mount --bind /dev/null /proc/kcore; umount -R /sys/kernel/{debug,tracing}
                  exec ktrail record -o blind --reconcile-interval 1s'
                """).awaitRecording();
        recorder.awaitStderr("tracefs");
        sh("remove_kprobe unseen; add_inner_kprobe unseen vfs_getattr");
        sequel = new Sequel(verify, restarted, recorder.stop().ok(), guest.fetch("blind"));
        return firstRun;
    }

    long address(String symbol) {
        return Objects.requireNonNull(symbols.get(symbol), symbol);
    }

    private static String preamble(Kernel kernel) {
        return "source %s; OUT=$SHARED OPS=%s PATCH=%s SCRIBBLE=%s DUMP=%s\n"
                .formatted(
                        Guest.quote(Programs.resource("guest/hooks/actions.sh")),
                        Guest.quote(kernel.module("guest/hooks/modules/kt_ops.c")),
                        Guest.quote(kernel.module("guest/hooks/modules/kt_patch.c")),
                        Guest.quote(kernel.module("guest/text/kt_scribble.c")),
                        Guest.quote(Programs.compileC("guest/text/kcore_dump.c")));
    }

    private String sh(String script) {
        return guest.sh(preamble + script);
    }

    /** Kworkers finish kprobes and static keys later, so the time is taken between two equal copies. */
    private Dump dump(String name) {
        String time = sh("""
                copy() { $DUMP %x %d > "$1"; }
                steady() { copy first; time=$(now); copy second; cmp -s first second; }
                await steady
                mv first $SHARED/%s; rm second; echo "$time"
                """.formatted(address("_stext"), address("_etext") - address("_stext"), name));
        return new Dump(Instant.parse(time), guest.shared().resolve(name));
    }

    private Path read(long address, int length) {
        sh("$DUMP %x %d > $SHARED/%1$x".formatted(address, length));
        return guest.shared().resolve(Long.toHexString(address));
    }

    /** The last of at least four filler bytes before a function, which nothing ever executes. */
    private long findPadding() throws IOException {
        byte[] text = Files.readAllBytes(settled.file());
        for (String line : sh("grep ' T vfs_' /proc/kallsyms").lines().toList()) {
            long start = Long.parseUnsignedLong(line.substring(0, 16), 16);
            int offset = (int) (start - address("_stext"));
            if (HexFormat.of().formatHex(text, offset - 4, offset).matches("(90){4}|(cc){4}|00000000")) {
                return start - 1;
            }
        }
        throw new AssertionError("no vfs_ function has padding before it");
    }

    /** A change made any earlier would rightly be put down to the last hotplug. */
    private void awaitScanAfterGap(long hotplugNs) {
        Await.until("a scan that began after the last gap", () -> {
            boolean clear = false;
            long gapEndNs = Long.MAX_VALUE;
            for (Batch.Note note : notes()) {
                if (note.fact() instanceof Gap gap && gap.reason() == Gap.Reason.CPU_OFFLINE) {
                    gapEndNs = gap.toNs() == null || gap.toNs() < hotplugNs ? Long.MAX_VALUE : note.timeNs();
                    clear = false;
                }
                clear |= note.fact() instanceof TextScan scan && scan.read().fromNs() > gapEndNs;
            }
            return clear;
        });
    }

    private void awaitRecorded(String what, Predicate<Fact> wanted) {
        Await.until(what, () -> notes().stream().map(Batch.Note::fact).anyMatch(wanted));
    }

    /** The facts so far, less their blobs, which are most of a recording. */
    private List<Batch.Note> notes() {
        guest.sh(
                "rm -rf $SHARED/peek; mkdir $SHARED/peek; cp -r --sparse=always rec/{ktrail-format-*,changes} $SHARED/peek");
        List<Batch.Note> notes = new ArrayList<>();
        Played.read(Journal.open(guest.shared().resolve("peek")), batch -> {
            if (batch instanceof Batch.Note note) {
                notes.add(note);
            }
        });
        return notes;
    }
}
