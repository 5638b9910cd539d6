package dev.ktrail.output.report;

import static dev.ktrail.output.report.Incident.AGENTS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Blob;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.model.hooks.Capture;
import dev.ktrail.model.timeline.HookedKernel;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the page says, beside what the scenarios' scripts did and what {@code hooks --at} answers. */
class ReportContentIT extends PageInBrowser {
    private static final String HOOKS = "#hooks tbody tr";
    private static final String TIME = "\\d\\d:\\d\\d:\\d\\d";

    private static Path recording;
    private static Page incident;

    @BeforeAll
    static void store(@TempDir Path folder) {
        recording = folder.resolve("rec");
        Capture.store(AGENTS.batches(), JournalSettings.of(recording).withSegmentBytes(16_384));
        incident = Page.of(Incident.batches());
    }

    private void report(Object... range) {
        reportOn(recording, range);
    }

    private void reportOn(Path source, Object... range) {
        Ktrail.run("report", source, "-o", file(), range).ok();
        browser.open(file());
    }

    private static String step(String name) {
        return AGENTS.step(name).time();
    }

    private static String by(String actor) {
        return "[" + AGENTS.pid(actor) + "]";
    }

    /** The attachments of one function, as {@code hooks --at} has them. */
    private static List<Map<String, Object>> users(String function, String step) {
        return Json.maps(Ktrail.json("hooks", recording, "--function", function, "--at", step(step))
                .getFirst()
                .get("users"));
    }

    private static String since(Map<String, Object> user) {
        return ((String) user.get("since")).substring(11, 23);
    }

    @Test
    void eachAttachmentOnAFunctionHasItsOwnMakerAndInterval() {
        List<Map<String, Object>> users = users("vfs_read", "peak");
        report();
        browser.search("vfs_read fentry_v");

        List<String> rows = browser.texts(HOOKS);

        assertThat(rows.get(rows.size() - 2))
                .contains(by("vfsstat"), since(users.getFirst()))
                .doesNotContain(by("bpftrace"));
        assertThat(rows.getLast())
                .contains(by("bpftrace"), since(users.getLast()))
                .doesNotContain(by("vfsstat"));
        assertRemovedBetween(rows.get(rows.size() - 2), "restarted", "vfsstat-gone");
        assertRemovedBetween(rows.getLast(), "vfsstat-gone", "bpftrace-gone");
        browser.search("vfs_truncate");
        assertThat(tipAt(0.52, FIRST_LANE)).contains("tracefs first", by("first"));
        assertThat(tipAt(0.52, FIRST_LANE + 18)).contains("tracefs second").doesNotContain(by("first"));
    }

    private static void assertRemovedBetween(String row, String earlier, String later) {
        assertThat(row.replaceFirst(".* removed (\\S+).*", "$1"))
                .isBetween(step(earlier).substring(11), step(later).substring(11));
    }

    @Test
    void aRangeNamesNobodyFromAfterItsEnd() {
        report("--until", step("vfsstat"));

        browser.search("vfs_read " + by("vfsstat"));

        assertThat(browser.texts(HOOKS).getFirst()).endsWith("in place");
        assertThat(browser.text("#data"))
                .contains(by("vfsstat"))
                .doesNotContain("bpftrace", by("bpftrace"), by("first"), "kt_patch");
    }

    @Test
    void aRangeKeepsTheStartsThatPrecedeItAndMarksTheGapThatItCuts() {
        Map<String, Object> user = users("vfs_write", "peak").getFirst();
        // No recorder ran from a moment after the step "peak" until 20:58:02.674.
        report("--since", "2026-12-25T20:57:55Z");
        browser.search("vfs_write");

        assertThat(browser.texts(HOOKS))
                .singleElement()
                .asString()
                .contains(by("vfsstat"), since(user) + " before the range");
        assertThat(browser.texts("#coverage tbody tr"))
                .singleElement()
                .asString()
                .matches("20:57:4\\S+ 20:58:02.674 1\\d.\\ds ?began before the range the recorder was not running.*");

        report("--until", "2026-12-25T20:57:55Z");
        browser.search("vfs_write");

        assertThat(browser.texts(HOOKS)).singleElement().asString().contains("in place at 20:57:4");
        assertThat(browser.text("#coverage")).contains("goes on after the range");
        assertThat(browser.text("#verdict")).contains("in part outside the range");
    }

    @Test
    void stackedLivepatchesAreBothShownAndNamedInTheVerdict() throws IOException {
        Capture capture = Capture.of("scenario-6.1");
        open(Page.of(
                capture.batches(),
                new TimeRange(Long.MIN_VALUE, capture.step("peak").wallNs()),
                false));

        browser.search("version_proc_show");

        assertThat(browser.texts(HOOKS + " td:nth-child(2)"))
                .map(text -> text.replace(" ", ""))
                .contains("livepatchkt_patch", "livepatchkt_patch_next");
        assertThat(browser.text(".headline")).contains("at 07:09:43 UTC", "Livepatched by kt_patch, kt_patch_next.");
        // The steps "module-ops", "livepatch" and "stacked-livepatch" ended at 07:09:34, :36 and :40.
        assertThat(browser.texts(".card:first-child li"))
                .anyMatch(line ->
                        line.matches("livepatch kt_patch on version_proc_show, by insmod.*, since 07:09:3[4-6]"))
                .anyMatch(line -> line.matches("livepatch kt_patch_next on version_proc_show, .*since 07:09:3[6-9].*"))
                .anyMatch(line -> line.startsWith(
                        "kprobe on version_proc_show, which is livepatched by kt_patch, kt_patch_next"));
    }

    @Test
    void oneHookHasOneDurationEverywhere() throws IOException {
        open(new HookedKernel(3, i -> "f" + i)
                .inventoried()
                .by("tool", "/bin/tool")
                .hook(0, 10 * SECOND)
                .hook(1, 20 * SECOND)
                .hook(2, 22 * SECOND)
                .unhook(0, 262 * SECOND)
                .unhook(1, 280 * SECOND)
                .unhook(2, 280 * SECOND + 1000)
                .until(300 * SECOND));

        assertThat(tipAt(0.5, FIRST_LANE)).contains("after 4m12s");
        assertThat(durations(browser.text("#hooks"))).containsExactly("4m12s", "4m20s", "4m18s");
        // One line tells of the last two, so it can give neither duration.
        assertThat(durations(browser.text("#changes"))).containsExactly("4m12s");
        assertThat(browser.text("body")).doesNotContainPattern("\\d min");
    }

    private static List<String> durations(String text) {
        return Pattern.compile("after (\\w+)")
                .matcher(text)
                .results()
                .map(found -> found.group(1))
                .toList();
    }

    @Test
    void groupsAttachmentsByUnitContainerAndModule() throws IOException {
        open(incident);

        assertThat(
                        browser.strings(
                                "[...document.querySelectorAll('#agents summary')].map(one => one.children[0].textContent + ' ' + one.children[1].textContent)"))
                .contains(
                        "unit vfsstat.service",
                        "container 0123456789ab",
                        "module kt_kprobe",
                        "module kt_tracepoint",
                        "module kt_fprobe",
                        "module kt_patch",
                        "recorder ktrail itself")
                .doesNotHaveDuplicates();
        browser.search("0123456789ab");
        assertThat(browser.texts("#agents summary")).singleElement().asString().contains("0123456789ab", "unexpected");
        browser.click("#agents summary");
        Await.until("the agent's rows show", () -> browser.count("#agents tbody tr") > 0);
        assertThat(browser.texts("#agents td:first-child .mono"))
                .contains("vfs_read", "vfs_unlink")
                .doesNotContain("vfs_write");
    }

    @Test
    void anAgentSaysHowManyOfItsMakersAreInferred() {
        reportOn(Ktrail.root().resolve("examples/format-1"));

        // The first release did not record its own kprobes, which are one for each CPU.
        assertThat(browser.texts("#agents summary"))
                .filteredOn(agent -> agent.contains("ktrail itself"))
                .singleElement()
                .asString()
                .contains("maker inferred for 3");
    }

    @Test
    void aRecordingWithoutABaselineStillGivesItsComparisonWithFiles() {
        reportOn(Ktrail.root().resolve("examples/incident"));

        assertThat(browser.text("#verdict"))
                .contains("Partly checked", "no difference found", "kcore was missing")
                .doesNotContain("rules changed");
    }

    @Test
    void showsUnexpectedModulesAndWhenARequiredHookWasMissing() throws IOException {
        open(incident);

        browser.search("unexpected module");
        assertThat(browser.texts("#alarms td:nth-child(2) .mono"))
                .containsExactly("kt_kprobe", "kt_tracepoint", "kt_fprobe", "kt_patch");
        assertThat(browser.texts("#alarms tbody tr"))
                .anyMatch(row -> row.contains("kt_fprobe") && row.contains(by("insmod-fprobe")));
        browser.search("missing");
        assertThat(browser.texts("#alarms tbody tr"))
                .satisfiesExactly(
                        row -> assertThat(row)
                                .contains("{mechanism: livepatch, required: true}", "before 20:58:0")
                                .endsWith("still so"),
                        row -> assertThat(row).contains("before 20:55:2", "ended 20:57:", by("insmod-patch")));
        assertThat(browser.text(".headline"))
                .containsPattern(
                        "Unexpected modules kt_fprobe, kt_kprobe, kt_patch and 1 more, first at " + TIME + " UTC")
                .contains("1 required hook missing, first at 20:55:2", "Livepatch kt_patch is disabled, since 20:58:0");
    }

    @Test
    void showsWhatChangedWhileNoRecorderRan() throws IOException {
        open(AGENTS.batches());

        assertThat(browser.texts("#unseen td:nth-child(3) .mono"))
                .containsExactlyInAnyOrder("dummy", "kt_patch disabled", "version_proc_show", "vfs_getxattr");
        assertThat(browser.text("#verdict")).contains("4 changes made during a gap");
        browser.search("during a gap");
        assertThat(browser.texts(HOOKS + " td:first-child .mono")).containsExactly("vfs_getxattr", "version_proc_show");
    }

    @Test
    void saysWhatWasComparedWithWhichFileAndWhatWasNot() throws IOException {
        open(incident);

        assertThat(browser.texts("#compared tbody tr"))
                .satisfiesExactly(
                        row -> assertThat(row).contains("text", "16.0 MiB", "/boot/vmlinuz-7.3.4+deb13-amd64"),
                        row -> assertThat(row)
                                .containsSubsequence(
                                        "78 files",
                                        "recording only",
                                        "8.0 KiB of kt_patch",
                                        "no file under /lib/modules",
                                        "not compared",
                                        "4.0 KiB of dummy"),
                        row -> assertThat(row)
                                .containsSubsequence("idt none none", "not compared", "the kernel hides it"));
        assertThat(browser.text("#verdict"))
                .contains(
                        "20.0 MiB",
                        "module: 78 files; 8.0 KiB only with the recording; 4.0 KiB not compared",
                        "idt: all not compared");
    }

    @Test
    void showsAModuleThatHidBeforeTheRange() throws IOException {
        HookedKernel kernel = new HookedKernel(1, _ -> "f").inventoried();
        for (long second : List.of(0L, 2L, 6L)) {
            KernelModule module = new KernelModule(
                    "<rk>", 0, 0, second == 2 ? KernelModule.HIDDEN : "Live", "", 0, null, Blob.of(new byte[0]), null);
            kernel.fact(
                    second * SECOND, new ModuleTable(new ReadTime(second * SECOND, second * SECOND), List.of(module)));
        }

        open(Page.of(kernel.until(9 * SECOND), new TimeRange(Runs.BOOT_WALL_NS + 3 * SECOND, Long.MAX_VALUE), false));

        assertThat(browser.texts("#alarms tbody tr"))
                .singleElement()
                .asString()
                .startsWith(
                        "hidden module <rk> unknown 00:00:02.000 or earlier before the range ended 00:00:06.000 or earlier");
        assertThat(tipAt(0.4, FIRST_LANE)).startsWith("hidden module <rk>");
    }
}
