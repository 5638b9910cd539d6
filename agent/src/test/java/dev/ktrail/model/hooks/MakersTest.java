package dev.ktrail.model.hooks;

import static dev.ktrail.model.hooks.MadeUpKernel.TRAMPOLINES;
import static dev.ktrail.model.hooks.MadeUpKernel.address;
import static dev.ktrail.model.hooks.MadeUpKernel.numbered;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.fact.HookHolders.PerfDescriptor;
import dev.ktrail.format.fact.HookTables;
import dev.ktrail.format.fact.HookTables.Probe;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.format.fact.ProcessesExited;
import dev.ktrail.format.perf.BpfEvent;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.Filter;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.symbols.Glob;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sequences in which the nearest process is not the maker, for a recorder that reads the kernel's tables. */
class MakersTest {
    private static final long READ = address("vfs_read");
    private static final long WRITE = address("vfs_write");
    private static final long HANDLER = address("function_trace_call");
    private static final long HEAP = 0xffff888000100000L;
    private static final long HOUR = 3_600_000;
    private static final HookTables.Program PROGRAM =
            new HookTables.Program(7, "bpf_prog_0123456789abcdef_p", TRAMPOLINES + 0x100000, null);

    private final MadeUpKernel kernel = new MadeUpKernel(200, false);

    @Test
    void aLoaderThatExitedLongAgoDidNotAttachItsProgram() {
        program(kernel.tables(kprobes()).after(1000).as(200, "loader"), BpfEvent.LOAD)
                .after(100)
                .tables(kprobes());
        kernel.fact(new ProcessesExited(List.of(200))).after(HOUR).tables(uprobe("/bin/app"));

        assertThat(kernel.hooks()).singleElement().returns(null, Hook::by);
    }

    @Test
    void aSiteThatChangedUnderAReadingStillGetsItsMaker() {
        HookTables.Kprobe pinned = kprobe(2, 0, PROGRAM);
        armed().tables(kprobes(kprobe(1, 0, null))).after(1000).as(400, "loader");
        program(kernel, BpfEvent.LOAD)
                .after(100)
                .fact(new ProcessesExited(List.of(400)))
                .after(100);
        kernel.tables(5, kprobes(kprobe(1, 0, null), pinned))
                .poke(READ + 9, "cc41574156", "e900000040")
                .after(500);
        kernel.tables(kprobes(kprobe(1, 0, null), pinned));

        assertThat(kernel.hooks())
                .flatMap(Hook::attachments)
                .map(user -> user.by() == null ? null : user.by().comm())
                .containsExactly("alice", "loader");
    }

    @Test
    void aBystanderDidNotUnloadAProgram() {
        program(kernel.tables(kprobes()).after(1000).as(200, "loader"), BpfEvent.LOAD)
                .after(100)
                .tables(kprobes());
        program(kernel.after(1000).as(300, "bystander"), BpfEvent.UNLOAD);

        assertThat(kernel.events())
                .map(event -> event.by() == null ? null : event.by().comm())
                .containsExactly("loader", null);
    }

    @ParameterizedTest
    @ValueSource(longs = {2000, HOUR})
    void whoeverStartedATracerDidNotWidenItsFilter(long laterMillis) {
        HookTables.Ops one =
                new HookTables.Ops(new Probe(HEAP, HANDLER, null, 0, 0, null), 0, false, List.of(WRITE), List.of());
        HookTables.Ops two = new HookTables.Ops(
                new Probe(HEAP + 64, HANDLER, null, 0, 0, null), 0, false, List.of(WRITE), List.of());
        Probe tracer = new Probe(0xffff888000001000L, HANDLER, null, 0, 5, null);
        kernel.tables(ops(one, two))
                .after(1000)
                .as(200, "alice")
                .trampoline(TRAMPOLINES, "function_trace_call", false)
                .site(READ, 0, TRAMPOLINES);
        kernel.after(100)
                .tables(ops(one, two, new HookTables.Ops(tracer, TRAMPOLINES, false, List.of(READ), List.of())));
        kernel.after(laterMillis)
                .tables(ops(one, two, new HookTables.Ops(tracer, TRAMPOLINES, false, List.of(READ, WRITE), List.of())));

        assertThat(kernel.hooks())
                .flatMap(Hook::attachments)
                .map(user -> user.by() == null ? null : user.by().comm())
                .containsExactly("alice", null, null, null);
    }

    @Test
    void aPokeIsNotGivenToAKprobeThatOnlyAnotherProcessHolds() {
        armed().tables(kprobes(kprobe(2, 0, null)), open(300, 2, 9, null));

        assertThat(kernel.hooks()).singleElement().returns(null, Hook::by);
        assertThat(kernel.lines()).singleElement().asString().doesNotContain("alice");
    }

    @Test
    void anEventThatWasSwitchedOffAndOnUnseenIsANewAttachment() {
        armed().tables(kprobes(kprobe(1, 111, null))).after(60_000).tables(kprobes(kprobe(1, 222, null)));

        assertThat(kernel.hooks()).singleElement().returns(null, Hook::by);
        assertThat(kernel.lines())
                .map(line -> line.substring(0, 8))
                .containsExactly("+ kprobe", "- kprobe", "+ kprobe");
    }

    @Test
    void aProgramLeavesAnEventThatAnotherKeepsOpen() {
        program(armed(), BpfEvent.LOAD)
                .after(100)
                .tables(
                        kprobes(kprobe(1, 0, PROGRAM)),
                        open(200, 1, 5, 7L),
                        open(300, 1, 8, null),
                        open(300, 1, 9, null));
        program(kernel.after(60_000), BpfEvent.UNLOAD)
                .after(100)
                .tables(kprobes(kprobe(1, 0, null)), open(300, 1, 8, null), open(300, 1, 9, null));

        assertThat(kernel.hooks())
                .flatMap(Hook::attachments)
                .singleElement()
                .returns(null, Attachment::program)
                .returns(null, Attachment::by);
        assertThat(kernel.lines()).anyMatch(line -> line.startsWith("- kprobe") && line.contains("program p"));
    }

    @Test
    void aKprobeThatChangesHandsIsNeverCountedTwice() {
        armed().tables(kprobes(kprobe(1, 0, null)), open(200, 1, 5, null))
                .after(60_000)
                .tables(kprobes(kprobe(1, 0, null)), open(300, 1, 9, null));

        assertThat(kernel.lines()).hasSize(3).noneMatch(line -> line.contains("2 attachments"));
    }

    @Test
    void aUprobeStaysWhenItsFileIsRenamed() {
        program(kernel.tables(kprobes()).after(1000).as(200, "agent"), BpfEvent.LOAD)
                .after(100)
                .tables(uprobe("/bin/app"));
        List<Hook> before = kernel.hooks();
        kernel.after(HOUR).tables(uprobe("/bin/app.old"));

        assertThat(kernel.hooks()).hasSize(1).isEqualTo(before);
    }

    @Test
    void theChangesOfAProbeOnEachCpuShareWhatTheyList() {
        HookTables.Kprobe[] perCpu =
                IntStream.range(0, 64).mapToObj(cpu -> kprobe(cpu, 0, null)).toArray(HookTables.Kprobe[]::new);
        armed().tables(kprobes(perCpu));
        Set<Attachment> objects = Collections.newSetFromMap(new IdentityHashMap<>());
        for (TimelineEvent event : kernel.events()) {
            if (event.detail() instanceof Detail.HookChanged changed) {
                objects.addAll(changed.change().hook().attachments());
            }
        }

        assertThat(objects).hasSizeBetween(64, 128);
    }

    @Test
    void aStormOfSeveralProgramsIsFoundByEachOfThem() {
        List<HookTables.Kprobe> all = IntStream.range(0, 200)
                .mapToObj(index -> new HookTables.Kprobe(
                        kprobe(
                                        index,
                                        0,
                                        new HookTables.Program(
                                                index + 1, "bpf_prog_0123456789abcdef_p" + index % 2, 0, null))
                                .probe(),
                        numbered(index) + 9,
                        false,
                        false,
                        false))
                .toList();
        kernel.tables(kprobes()).after(1000).tables(kprobes(all.toArray(HookTables.Kprobe[]::new)));
        Filter.Processes any = new Filter.Processes(Set.of(), List.of(), List.of(), List.of());

        assertThat(Stream.of("p0", "p1", "p2")
                        .map(name -> new Filter(List.of(), Set.of(), List.of(), List.of(Glob.of(name)), any)))
                .map(filter -> kernel.events().stream()
                        .filter(event -> event.detail() instanceof Detail.Storm)
                        .anyMatch(filter::accepts))
                .containsExactly(true, true, false);
    }

    private MadeUpKernel armed() {
        return kernel.tables(kprobes())
                .after(1000)
                .as(200, "alice")
                .poke(READ + 9, "55", "cc")
                .after(100);
    }

    private static MadeUpKernel program(MadeUpKernel kernel, int kind) {
        return kernel.record(
                new RecordBytes(RecordType.BPF_EVENT, 0).u16(kind).u16(0).u32(7).u64(1));
    }

    private static HookTables.Kprobe kprobe(int number, long stamp, HookTables.@Nullable Program program) {
        return new HookTables.Kprobe(
                new Probe(HEAP + number * 0x1000L, HANDLER, "event" + number, event(number), stamp, program),
                READ + 9,
                false,
                false,
                false);
    }

    private static long event(int number) {
        return HEAP + number * 0x1000L + 0x800;
    }

    private static PerfDescriptor open(int pid, int number, long id, @Nullable Long program) {
        String comm = pid == 200 ? "alice" : "bob";
        return new PerfDescriptor(
                new ProcessIdentity(pid, pid, comm, "/bin/" + comm, 0L, "/", false, false), event(number), id, program);
    }

    private static HookTables kprobes(HookTables.Kprobe... armed) {
        return new HookTables(List.of(), List.of(), List.of(armed), List.of(), List.of(), List.of());
    }

    private static HookTables ops(HookTables.Ops... registered) {
        return new HookTables(List.of(registered), List.of(), List.of(), List.of(), List.of(), List.of());
    }

    private static HookTables uprobe(String file) {
        HookTables.Uprobe uprobe = new HookTables.Uprobe(new Probe(HEAP, 0, null, 0, 0, PROGRAM), file, 16);
        return new HookTables(List.of(), List.of(), List.of(), List.of(), List.of(uprobe), List.of());
    }
}
