package dev.ktrail.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.probe.ProbeCatalog.Listing;
import dev.ktrail.probe.ProbeCatalog.Member;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.symbols.Binaries;
import dev.ktrail.testing.Scratch;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProbeCatalogTest {
    private static final String KALLSYMS = "ffffffff81000000 T sched_fork\nffffffffc0000000 t setup\t[mod]\n";

    private final List<String> notes = new ArrayList<>();
    private final FakeKernel kernel = new FakeKernel()
            .write("proc/kallsyms", KALLSYMS)
            .write("tracing/available_filter_functions", "sched_fork\nsetup [mod]\n")
            .write(
                    "tracing/events/sched/sched_switch/format",
                    "name: x\nID: 7\n\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;\n");

    private List<Listing> list(FakeKernel from, String pattern) {
        return new ProbeCatalog(from.files, ResolveOptions.DEFAULTS, true).list(pattern, notes::add);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            *                | tracepoint:sched:sched_switch kprobe:mod:setup kprobe:sched_fork
            sched_*          | tracepoint:sched:sched_switch kprobe:sched_fork
            sched:*          | tracepoint:sched:sched_switch
            tracepoint       | tracepoint:sched:sched_switch
            t:sched          | tracepoint:sched:sched_switch
            t:*switch        | tracepoint:sched:sched_switch
            tracepoint:sched:| tracepoint:sched:sched_switch
            kretprobe:mod:*  | kretprobe:mod:setup
            ftrace:se*       | ftrace:setup
            """)
    void completesAPattern(String pattern, String expected) {
        assertThat(list(kernel, pattern)).extracting(Listing::probe).containsExactly(expected.split(" ", -1));
        assertThat(notes).isEmpty();
    }

    @Test
    void showsFieldsAndBothKindsOfProbeInAFile() {
        assertThat(list(kernel, "t:*").getFirst().members()).containsExactly(new Member("comm", "char[16]"));
        assertThat(list(kernel, Binaries.usdt().toString()))
                .extracting(Listing::name)
                .contains("shop:order", "main");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a:b", "c++ (1)", "x:y/app", "[odd]"})
    void takesAnyFileThatRecordTakesAndSpellsItBack(String name) {
        Path file = Binaries.copy(Binaries.usdt(), Scratch.directory("list").resolve(name));
        for (String written : List.of(file.toString(), "\"" + file + "\"")) {
            assertThat(list(kernel, written)).extracting(Listing::name).contains("shop:order", "main");
            assertThat(list(kernel, "usdt:" + written))
                    .hasSize(3)
                    .allSatisfy(
                            listing -> assertThat(kernel.plans(listing.probe())).isNotEmpty());
        }
    }

    @Test
    @Tag("slow")
    void takesAShortNameThatNothingInTheKernelHas() {
        assertThat(list(kernel, "libstdc++")).extracting(Listing::name).contains("__cxa_throw");
        assertThat(list(kernel, "libc:getpi?")).extracting(Listing::probe).containsExactly("uprobe:libc:getpid");
        assertThat(list(kernel, "uprobe:libc:strlen")).isEmpty();
        assertThat(notes).singleElement().asString().contains("ifunc", "strlen");
    }

    @Test
    void spellsEachVersionAndEachStaticFunction() {
        assertThat(list(kernel, "uprobe:" + Binaries.library("-s") + ":versioned"))
                .extracting(listing -> listing.probe().replaceFirst(".*:", ""))
                .containsExactly("versioned", "versioned@V1");
        assertThat(list(kernel, "uprobe:" + Binaries.app() + ":twi*"))
                .extracting(listing -> listing.probe().replaceFirst(".*:", ""))
                .containsExactly("twin@app.c", "twin@twin.c");
    }

    @Test
    void aMissingSourceIsANoteUnlessItWasAskedFor() {
        FakeKernel noTracefs = new FakeKernel().write("proc/kallsyms", KALLSYMS);
        assertThat(list(noTracefs, "*")).hasSize(2);
        assertThat(notes).singleElement().asString().contains("cannot list tracepoints", "mount");
        assertThatThrownBy(() -> list(kernel, "uprobe")).hasMessageContaining("name a program or library");
        assertThatThrownBy(() -> list(noTracefs, "tracepoint:*")).hasMessageContaining("tracefs is not mounted");
    }
}
