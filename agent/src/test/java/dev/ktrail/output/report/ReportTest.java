package dev.ktrail.output.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.decode.Moment;
import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.ExpectedHooks;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.model.calls.HotCalls;
import dev.ktrail.model.hooks.Capture;
import dev.ktrail.model.text.Disassembler;
import dev.ktrail.model.text.Disassembly;
import dev.ktrail.model.timeline.HookedKernel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a report says, and what it keeps to itself. */
class ReportTest {
    private static final long SECOND = 1_000_000_000;
    private static final Pattern ADDRESS = Pattern.compile("(?i)ffff[0-9a-f]{12}|8100[0-9a-f]{4}|c000000|12345678");

    private static HookedKernel kernel() {
        return new HookedKernel(3, i -> "f" + i).inventoried().by("tool", "/bin/tool");
    }

    private static ExpectedHooks expecting(String function) {
        return new ExpectedHooks(List.of(new ExpectedHooks.Rule(function, null, null, null)));
    }

    private static TimeRange seconds(long since, long until) {
        return new TimeRange(Runs.BOOT_WALL_NS + since * SECOND, Runs.BOOT_WALL_NS + until * SECOND);
    }

    @Test
    void saysThatAllIsWellOnlyOfWhatWasChecked() {
        Page checked = Page.of(kernel().fact(0, expecting("f*")).hook(0, SECOND).until(9 * SECOND));
        Page unchecked = Page.of(new HookedKernel(3, i -> "f" + i).until(9 * SECOND));

        assertThat(checked.headline())
                .isEqualTo("1 hook in place at 00:00:09 UTC, 1 change seen, nothing unexplained.");
        assertThat(checked.card("Hooked at the end"))
                .isEqualTo("|1|1 ftrace|ftrace on f0, by tool[7], since 00:00:01|");
        assertThat(checked.card("Unexpected")).isEqualTo("|0|among hooks; there were no rules for modules|");
        assertThat(checked.card("Missing")).startsWith("|Not checked|");
        assertThat(checked.card("Compared with files")).startsWith("|Not checked|");
        assertThat(checked.card("Not covered")).startsWith("|Nothing|");
        assertThat(unchecked.headline()).doesNotContain("nothing unexplained");
        assertThat(unchecked.card("Hooked at the end")).startsWith("|None known|");
        assertThat(unchecked.card("Unexpected")).startsWith("|Not checked|");
        assertThat(unchecked.card("Unexplained")).startsWith("|Not checked|");
    }

    @Test
    void aHiddenModuleSpoilsTheVerdictOfEveryRangeInWhichItWasHidden() {
        HookedKernel kernel = kernel();
        for (long second : List.of(0L, 2L, 6L)) {
            KernelModule module = new KernelModule(
                    "rk", 0, 0, second == 2 ? KernelModule.HIDDEN : "Live", "", 0, null, Blob.of(new byte[0]), null);
            long timeNs = second * SECOND;
            kernel.fact(timeNs, new ModuleTable(new ReadTime(timeNs, timeNs), List.of(module)));
        }
        List<Batch> batches = kernel.fact(8 * SECOND, expecting("f*")).until(9 * SECOND);

        assertThat(Page.of(batches).headline()).isEqualTo("Hidden module rk, first at 00:00:02 UTC or earlier.");
        assertThat(Page.of(batches).card("Unexplained"))
                .startsWith("|1 module|")
                .endsWith("|hidden module rk, from 00:00:02 or earlier to 00:00:06 or earlier|");
        assertThat(Page.of(batches, seconds(3, 5), false).headline())
                .isEqualTo("Hidden module rk, first at 00:00:02 UTC or earlier.");
        assertThat(Page.of(batches, seconds(0, 1), false).headline()).doesNotContain("Hidden");
        assertThat(Page.of(batches, seconds(7, 9), false).headline()).doesNotContain("Hidden");
    }

    @Test
    void namesAnUnexpectedHookThoughItLastedAMoment() {
        Page page = Page.of(kernel().fact(0, expecting("f0"))
                .hook(0, SECOND)
                .hook(1, 3 * SECOND)
                .unhook(1, 3_200_000_000L)
                .until(9 * SECOND));

        assertThat(page.headline()).isEqualTo("1 unexpected hook, first at 00:00:03 UTC.");
        assertThat(page.card("Unexpected")).endsWith("|ftrace on f1, by tool[7], from 00:00:03 to 00:00:03|");
        assertThat(page.data("hooks"))
                .extracting("places", "state", "from", "to")
                .containsExactly(
                        tuple(List.of("f0"), "in place", 1_000_000L, 9_000_000L),
                        tuple(List.of("f1"), "removed 00:00:03.200", 3_000_000L, 3_200_000L));
    }

    @Test
    void aLaterRuleDoesNotUndoThatAHookWasUnexpected() {
        List<Batch> batches = kernel().fact(0, expecting("f0"))
                .hook(1, SECOND)
                .fact(5 * SECOND, expecting("f*"))
                .unhook(1, 7 * SECOND)
                .until(9 * SECOND);

        assertThat(Page.of(batches).headline()).isEqualTo("1 unexpected hook, first at 00:00:01 UTC.");
        assertThat(Page.of(batches).card("Unexpected"))
                .endsWith("|The rules changed at 00:00:05|ftrace on f1, by tool[7], from 00:00:01 to 00:00:07|");
        assertThat(Page.of(batches, seconds(6, 9), false).card("Unexpected"))
                .isEqualTo("|0|among hooks; there were no rules for modules|");
    }

    @Test
    void saysWhenTheRulesCameAfterWhatTheyWouldHaveCaught() {
        List<Batch> reloaded = kernel().hook(1, SECOND)
                .unhook(1, 2 * SECOND)
                .fact(8 * SECOND, expecting("f0"))
                .until(9 * SECOND);

        assertThat(Page.of(reloaded).card("Unexpected")).startsWith("|0|").endsWith("|The rules changed at 00:00:08|");
        assertThat(restarted("boot-b", kernel(), kernel().fact(0, expecting("f0")))
                        .card("Unexpected"))
                .endsWith("|The rules changed at 00:00:10|");
        assertThat(restarted("boot-b", kernel().fact(0, expecting("f0")), kernel().fact(0, expecting("f0")))
                        .card("Unexpected"))
                .doesNotContain("changed");
    }

    @Test
    void theRulesThatARealRecorderStartsWithAreNoChange() {
        assertThat(Page.of(Incident.batches()).card("Unexpected"))
                .contains("not covered by any rule")
                .doesNotContain("rules changed");
    }

    @Test
    void saysWhenTheRulesWereWithdrawn() {
        List<Batch> reloaded = kernel().fact(0, expecting("f0"))
                .fact(8 * SECOND, HostRules.NONE)
                .until(9 * SECOND);

        assertThat(Page.of(reloaded).card("Unexpected"))
                .isEqualTo("|Partly checked|none while there were rules|The rules changed at 00:00:08|");
        assertThat(restarted("boot-b", kernel().fact(0, expecting("f0")), kernel())
                        .card("Unexpected"))
                .isEqualTo("|Partly checked|none while there were rules|The rules changed at 00:00:10|");
    }

    private static Page restarted(String boot, HookedKernel first, HookedKernel second) {
        List<Batch> batches = new ArrayList<>(first.until(9 * SECOND));
        List<Batch> later = second.until(9 * SECOND);
        batches.add(Runs.start(boot, 0, Runs.BOOT_WALL_NS + 10 * SECOND));
        batches.addAll(later.subList(1, later.size()));
        return Page.of(batches);
    }

    @Test
    void aCaveatIsNotCrowdedOutOfItsCard() {
        HookedKernel kernel = new HookedKernel(8, i -> "f" + i).inventoried().by("tool", "/bin/tool");
        kernel.fact(0, new HostRules(List.of(), List.of()));
        for (int i = 0; i < 8; i++) {
            kernel.hook(i, (i + 1) * SECOND);
        }

        assertThat(Page.of(kernel.until(20 * SECOND)).card("Unexpected"))
                .contains("|The modules could not be listed|")
                .endsWith("|and 4 more, listed below|");
    }

    @Test
    void aFeatureThatCameBackWasStillMissingInItsTime() {
        List<Batch> batches = kernel().fact(0, new Feature("text_poke", null, "not tried"))
                .fact(0, Feature.NO_KPROBE_POKES)
                .fact(SECOND, new Feature("text_poke", true, null))
                .fact(SECOND, new Feature("kprobe_pokes", true, null))
                .fact(3 * SECOND, new Feature("kcore", false, "unreadable"))
                .fact(6 * SECOND, new Feature("kcore", true, null))
                .until(9 * SECOND);

        assertThat(Page.of(batches).card("Not covered"))
                .isEqualTo("|1 feature|silence there proves nothing|kcore was missing|");
        assertThat(Page.of(batches, seconds(4, 5), false).card("Not covered")).endsWith("|kcore was missing|");
        assertThat(Page.of(batches, seconds(1, 2), false).card("Not covered")).startsWith("|Nothing|");
        assertThat(Page.of(batches, seconds(7, 9), false).card("Not covered")).startsWith("|Nothing|");
    }

    @Test
    void anUnexpectedHookIsNotLostInAStormOfExpectedOnes() {
        HookedKernel kernel = new HookedKernel(200, i -> i == 150 ? "odd" : "f" + i)
                .inventoried()
                .by("tool", "/bin/tool");
        kernel.fact(0, expecting("f*"));
        for (int i = 0; i < 200; i++) {
            kernel.hook(i, SECOND + i);
        }

        assertThat(Page.of(kernel.until(9 * SECOND)).card("Unexpected"))
                .endsWith("|ftrace on odd, by tool[7], since 00:00:01|");
    }

    @Test
    void anUnexpectedHookOutlastsARestartButNoReboot() {
        assertThat(seenAgainIn("boot-a").card("Unexpected")).startsWith("|1 hook|");
        assertThat(seenAgainIn("boot-b").card("Unexpected"))
                .startsWith("|2 hooks|")
                .endsWith(
                        "|ftrace on f1, since 00:00:10 or earlier|ftrace on f1, by tool[7], from 00:00:01, not known after 00:00:09|");
    }

    private static Page seenAgainIn(String boot) {
        return restarted(
                boot,
                kernel().fact(0, expecting("f0")).hook(1, SECOND),
                new HookedKernel(3, i -> "f" + i).inventoried("f1 (1)\n").fact(0, expecting("f0")));
    }

    @Test
    void namesWhoeverRedirectedAnExpectedHookForAWhile() {
        long foreign = 0xffffffffa0000000L;
        ExpectedHooks rules = new ExpectedHooks(List.of(new ExpectedHooks.Rule(null, null, "kernel", null)));
        Page page = Page.of(kernel().fact(0, rules)
                .hook(0, SECOND)
                .fact(4 * SECOND, new ProcessIdentity(7, 7, "other", "/bin/other", 0L, "/", false, false))
                .redirect(HookedKernel.site(3), foreign, 5 * SECOND)
                .redirect(foreign, HookedKernel.site(3), 10 * SECOND)
                .until(20 * SECOND));

        assertThat(page.card("Unexpected"))
                .startsWith("|1 hook|")
                .endsWith("|ftrace on f0, by tool[7], redirected by other[7], from 00:00:05 to 00:00:10|");
        assertThat(page.card("Hooked at the end"))
                .isEqualTo("|1|1 ftrace|ftrace on f0, by tool[7], redirected by other[7], since 00:00:10|");
    }

    @Test
    void namesAnUnexpectedAttachmentThatSharedAnExpectedHook() {
        ExpectedHooks rules = new ExpectedHooks(List.of(new ExpectedHooks.Rule(null, null, null, "/bin/tool")));
        Page page = Page.of(kernel().fact(0, rules)
                .hook(0, SECOND)
                .listed(5 * SECOND, "f0 (2)\n")
                .listed(10 * SECOND, "f0 (1) \ttramp: 0xffffffffc0000000 (tracer+0x0/0x40) ->tracer+0x0/0x40\n")
                .until(20 * SECOND));

        assertThat(page.headline()).isEqualTo("1 unexpected hook, first at 00:00:05 UTC or earlier.");
        assertThat(page.card("Unexpected")).endsWith("|ftrace on f0, from 00:00:05 or earlier to 00:00:10 or earlier|");
    }

    @Test
    void aRequiredHookIsNotCalledPresentUnlessTheListsWereRead() {
        HostRules rules = new HostRules(
                List.of(new HostRules.Rule(List.of(new HostRules.Term("function", List.of("f0"))), true)), null);
        List<Batch> batches = kernel().fact(0, rules).hook(0, SECOND).until(9 * SECOND);
        List<Batch> unread = new HookedKernel(3, i -> "f" + i).fact(0, rules).until(9 * SECOND);

        assertThat(Page.of(batches, seconds(2, 8), false).card("Missing")).isEqualTo("|0|of 1 required hook|");
        assertThat(Page.of(batches).card("Missing")).endsWith("from 00:00:00 or earlier to 00:00:01|");
        assertThat(Page.of(unread).card("Missing")).startsWith("|None known|").contains("could not be read");
    }

    @Test
    void findsCodeThatWentWrongBeforeAQuietRange() {
        Blob found = new ByteRuns()
                .add(HookedKernel.site(2) + 16, new byte[] {1, 2, 3, 4, 5})
                .build();
        TextScan scan = new TextScan(new ReadTime(4 * SECOND, 5 * SECOND), found, new ByteRuns().build(), false, 0);
        List<Batch> batches =
                kernel().fact(5 * SECOND, scan).listed(40 * SECOND, "").until(60 * SECOND);

        assertThat(Page.of(batches, seconds(20, 30), false).card("Unexplained")).contains("5 bytes still wrong");
    }

    @Test
    void aRangeBeyondTheRecordingIsNotCovered() {
        List<Batch> batches = kernel().until(9 * SECOND);

        assertThat(Page.of(batches, seconds(-5, 5), false).card("Not covered")).contains("starts before the recording");
        assertThat(Page.of(batches, seconds(1, 15), false).card("Not covered")).contains("ends after the recording");
        assertThat(Page.of(batches, seconds(1, 5), false).card("Not covered")).startsWith("|Nothing|");
    }

    @Test
    void aRangeThatCutsALongOutageShowsAllOfIt(@TempDir Path folder) {
        List<Batch> batches = new ArrayList<>(kernel().hook(0, SECOND).until(9 * SECOND));
        batches.sort(Comparator.comparingLong(Capture::timeNs));
        batches.add(Runs.start("boot-b", 0, Runs.BOOT_WALL_NS + 3600 * SECOND));
        batches.add(new Batch.Mark(9 * SECOND));
        Recording recording = Capture.store(batches, JournalSettings.of(folder.resolve("rec")));

        for (TimeRange range : List.of(seconds(5, 1000), seconds(1000, 2000), seconds(2000, 3605))) {
            assertThat(Page.of(recording, range).card("Not covered"))
                    .as(range.toString())
                    .endsWith(
                            "|1 gap: the recorder was not running, from 00:00:09 to 01:00:00, in part outside the range|");
        }
    }

    @Test
    void leadsWithUnexplainedCodeAndHidesItsBytes() {
        byte[] found = {(byte) 0xe9, (byte) 0xab, (byte) 0xcd, (byte) 0xef, 0x3e};
        List<Batch> batches = kernel().record(
                        5 * SECOND, RecordBytes.poke(HookedKernel.site(2) + 16, found, new byte[5]))
                .until(30 * SECOND);

        Page page = Page.of(batches);

        assertThat(page.unexplained()).isTrue();
        assertThat(page.headline())
                .startsWith("Kernel code changed in a way that nothing explains, found at 00:00:07 UTC.");
        assertThat(page.card("Unexplained")).contains("|f2+0x10, 5 bytes, unexplained, found at 00:00:07|");
        assertThat(page.html()).doesNotContain("abcdef3e");
        assertThat(Page.of(batches, TimeRange.ALL, true).html()).contains("e9abcdef3e");
    }

    @Test
    void ownsUpToGapsAndMissingFeatures() {
        Page page = Page.of(kernel().fact(0, new Feature("kcore", false, "lockdown"))
                .fact(
                        2 * SECOND,
                        new Gap(Gap.Reason.RING_FULL, RecordStream.CHANGES, 1, null, 1200L, SECOND, 2 * SECOND))
                .until(9 * SECOND));

        assertThat(page.headline()).endsWith("Coverage is incomplete.");
        assertThat(page.card("Not covered"))
                .contains(
                        "|1 gap: a ring overflowed, 1,200 records lost, from 00:00:01 to 00:00:02|kcore was missing|");
        assertThat(page.card("Hooked at the end")).contains("A gap may hide later changes");
        assertThat(page.data("gaps"))
                .extracting("from", "to", "changes", "hits")
                .containsExactly(tuple(1_000_000L, 2_000_000L, true, false));
    }

    @Test
    void keepsOneProbesGapToThatProbe() {
        Gap detached =
                new Gap(Gap.Reason.NOT_RUNNING, RecordStream.SAMPLES, null, "kprobe:m:f", null, SECOND, 2 * SECOND);

        Page page = Page.of(kernel().fact(2 * SECOND, detached).until(9 * SECOND));

        assertThat(page.card("Not covered")).contains("1 gap: a probe was not attached");
        assertThat(page.data("gaps")).extracting("probe", "changes").containsExactly(tuple("kprobe:m:f", false));
    }

    @Test
    void answersForTheEndOfARange() {
        List<Batch> batches = kernel().hook(0, SECOND)
                .unhook(0, 2 * SECOND)
                .hook(1, 3 * SECOND)
                .unhook(1, 8 * SECOND)
                .hook(2, 9 * SECOND)
                .until(20 * SECOND);

        Page page = Page.of(batches, seconds(4, 6), false);

        assertThat(page.card("Hooked at the end")).isEqualTo("|1|1 ftrace|ftrace on f1, by tool[7], since 00:00:03|");
        assertThat(page.data("hooks"))
                .extracting("places", "cutStart", "from", "to")
                .containsExactly(tuple(List.of("f1"), true, 0L, 2_000_000L));
        assertThat(page.data("changes")).isEmpty();
        assertThatThrownBy(() -> Page.of(batches, seconds(30, 40), false))
                .hasMessageContaining("nothing is recorded in that range");
    }

    @Test
    void leavesOutAddressesWhereverTheyTurnUp() {
        EventDefinition probe = Runs.stackedEvent("k", "kprobe:0xffffffff81000045", EventDefinition.Kind.KPROBE);
        byte[] hit = RecordBytes.sample(1, 0xffffffffa0001234L, 7, 7, SECOND)
                .u64(1, 0xffffffffa0001234L)
                .build();
        List<Batch> batches = kernel().hook(0, SECOND)
                // Beyond the last symbol, so that it has only an address for a name.
                .hook(900, 2 * SECOND)
                .fact(0, new Feature("kcore", false, "cannot read FFFFFFFF81000000"))
                .with(List.of(
                        Runs.start(),
                        Runs.note(RecordStream.SAMPLES, 0, probe),
                        RecordBytes.batch(RecordStream.SAMPLES, 0, hit)))
                .until(9 * SECOND);

        Page hidden = Page.of(batches);
        Page shown = Page.of(batches, TimeRange.ALL, true);

        assertThat(hidden.html()).doesNotContainPattern(ADDRESS);
        assertThat(hidden.data("probes"))
                .extracting("probe")
                .singleElement()
                .asString()
                .matches("kprobe:\\(address \\d\\)");
        assertThat(hidden.data("trampolines").getFirst().get("code"))
                .isEqualTo(List.of(
                        List.of(0L, "", "mov <+0xd>(%rip),%rdx", false),
                        List.of(7L, "", "call <tracer>", true),
                        List.of(12L, "", "ret", false),
                        List.of(13L, "", ".quad <address>", false)));
        assertThat(shown.html())
                .contains(
                        "kprobe:0xffffffff81000045",
                        "0xffffffffc0000000",
                        ".quad 0xffff888012345678",
                        "0xffffffffa0001234");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            movabs $0xffff888012345678,%rdi | movabs $<address>,%rdi
            mov $0x81234567,%edi            | mov $<address>,%edi
            mov -0x7edcba99(,%rax,8),%rax   | mov <address>(,%rax,8),%rax
            .byte 0x78,0x56,0x34            | .byte (3 of data)
            and $0xfffffffffffffff0,%rsp    | and $0xfffffffffffffff0,%rsp
            sub $0xa8,%rsp                  | sub $0xa8,%rsp
            """)
    void hidesAnAddressInAnyFormOfOperand(String text, String shown) {
        Disassembler.Line line = new Disassembler.Line(0, 3, "000000", text, null, null, false, List.of());
        Disassembly listing = new Disassembly(new Moment(null, 0, 0, false), 0, null, null, List.of(line));

        assertThat(new Redaction(false).instruction(line, listing)).isEqualTo(shown);
    }

    @Test
    void keepsTheCodeOfATrampolineThatWasFreed() {
        Page page = Page.of(kernel().hook(0, SECOND)
                .unhook(0, 2 * SECOND)
                .record(3 * SECOND, RecordBytes.ksymbol(HookedKernel.TRAMPOLINE, 21, 2, true, "ftrace_trampoline"))
                .until(9 * SECOND));

        assertThat(page.data("trampolines")).singleElement().satisfies(trampoline -> {
            assertThat(trampoline.get("about")).asString().contains("freed 00:00:03.000");
            assertThat(trampoline.get("code")).asString().contains("call <tracer>");
        });
    }

    @Test
    void keepsTheLatestRowsAndEveryAlarmAmongThem() {
        HookedKernel kernel = kernel().fact(0, expecting("f0")).hook(1, SECOND).unhook(1, 2 * SECOND);
        for (long i = 0; i < 10_100; i++) {
            kernel.hook(0, (10 + 2 * i) * SECOND).unhook(0, (11 + 2 * i) * SECOND);
        }

        Page page = Page.of(kernel.until(30_000 * SECOND));

        assertThat(page.data("hooks"))
                .hasSize(10_001)
                .first()
                .extracting("places")
                .isEqualTo(List.of("f1"));
        assertThat(page.data("changes"))
                .hasSize(10_001)
                .first()
                .extracting("alarms")
                .isEqualTo(List.of("UNEXPECTED"));
        assertThat(page.html()).contains("\"dropped\":{\"hooks\":100,\"changes\":10201,");
    }

    @Test
    void countsEveryHitInTheRatesAsTheirBucketsWiden() {
        HotCalls calls = new HotCalls();
        for (long i = 0; i < 1000; i++) {
            calls.enter(i * i * 1000, 0, 7, 800, 0, 0).leave(i * i * 1000 + 300, 0, 7, 800, 0);
        }

        Page page = Page.of(calls.batches());

        Map<String, Object> rate = page.data("rates").getFirst();
        List<Long> counts =
                ((List<?>) rate.get("counts")).stream().map(Long.class::cast).toList();
        assertThat(rate).containsEntry("bucketNs", 1L << 20);
        // Calls 0 to 32 start within the first 1.05 ms.
        assertThat(counts.getFirst()).isEqualTo(33);
        assertThat(counts.stream().mapToLong(Long::longValue).sum()).isEqualTo(1000);
        assertThat(page.data("frames")).isEmpty();
    }
}
