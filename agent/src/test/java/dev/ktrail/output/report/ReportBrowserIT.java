package dev.ktrail.output.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Runs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.timeline.HookedKernel;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Reports in a real browser, used with mouse and keyboard. */
class ReportBrowserIT extends PageInBrowser {
    @Test
    void showsARealRecordingAsTheCommandWritesIt() {
        Path seeker = Programs.compileC("interop/seeker.c", "-fno-omit-frame-pointer");
        Path recording = directory.resolve("rec");
        Ktrail.run(
                        "record",
                        "-o",
                        recording,
                        "--stacks",
                        "-e",
                        "uprobe:" + seeker + ":hot",
                        "-e",
                        "uretprobe:" + seeker + ":hot",
                        "--",
                        seeker,
                        200)
                .ok();
        Ktrail.run("report", recording, "-o", file()).ok();

        browser.open(file());

        assertThat(browser.text("#probes")).contains("200 hits", "seeker", "200 calls: median");
        assertThat(
                        browser.eval(
                                "[...document.querySelectorAll('.latency .soft')].reduce((sum, bar) => sum + Number(bar.textContent), 0)"))
                .isEqualTo(200L);
        browser.mouse("mousePressed", "#flame canvas", 0.5, 27);
        browser.mouse("mouseReleased", "#flame canvas", 0.5, 27);
        assertThat(browser.text("#flame-status")).isEqualTo("Showing seeker: 200 hits, 100%.");
    }

    /** Under main, 30 hits are in alpha as called by itself, 50 in alpha as called by beta, and 20 in gamma. */
    @Test
    void theFlameGraphTotalsASearchAndWorksByKeyboard() throws IOException {
        open(new StackedHits("main", "alpha", "beta", "gamma")
                .hits(30, 0, 1, 1)
                .hits(50, 0, 2, 1)
                .hits(20, 0, 3)
                .batches());

        browser.search("alpha");
        assertThat(browser.text("#flame-found")).isEqualTo("Found in 80 hits, 80%, in 3 frames");

        browser.eval("document.getElementById('frames').focus()");
        browser.press("ArrowDown", "ArrowDown", "ArrowDown");
        assertThat(browser.text("#flame-status")).isEqualTo("Showing all: 100 hits, 100%. At beta: 50 hits, 50%.");
        browser.press("ArrowRight", "Enter");
        assertThat(browser.text("#flame-status")).isEqualTo("Showing gamma: 20 hits, 20%.");
        browser.press("n");
        assertThat(browser.text("#flame-status")).isEqualTo("Showing main: 100 hits, 100%. At alpha: 30 hits, 30%.");
        browser.press("Escape");
        assertFlameGraphIsWhole();

        browser.search("beta");
        browser.mouse("mousePressed", "#frames", 0.9, 63);
        browser.mouse("mouseReleased", "#frames", 0.9, 63);
        assertThat(browser.text("#flame-status")).isEqualTo("Showing gamma: 20 hits, 20%.");
        browser.click("#flame-reset");
        assertFlameGraphIsWhole();
    }

    @Test
    void aTotalThatLeavesOutThinFramesSaysSo() throws IOException {
        open(new StackedHits("main", "common", "rare")
                .hits(20_000, 0, 1)
                .hits(1, 0, 2)
                .batches());

        browser.search("rare");

        assertThat(browser.text("#flame-found")).startsWith("Found in at least 0 hits");
    }

    private static void assertFlameGraphIsWhole() {
        assertThat(browser.text("#flame-status")).isEqualTo("Showing all: 100 hits, 100%.");
        assertThat(browser.text("#flame-found")).isEmpty();
        assertThat(browser.eval("document.getElementById('search').value")).isEqualTo("");
    }

    @Test
    void zoomsSearchesAndExplainsWhatIsUnderThePointer() throws IOException {
        open(new HookedKernel(2, i -> i == 0 ? "vfs_read" : "tcp_connect")
                .inventoried()
                .by("tool", "/bin/tool")
                .hook(0, 10 * SECOND)
                .unhook(0, 40 * SECOND)
                .hook(1, 50 * SECOND)
                .fact(90 * SECOND, new Gap(Gap.Reason.CPU_OFFLINE, null, 1, null, null, 70 * SECOND, 90 * SECOND))
                .until(100 * SECOND));

        assertThat(tipAt(0.42, FIRST_LANE))
                .contains(
                        "vfs_read", "since 00:00:10.000", "removed 00:00:40.000, after 30.0s", "tool[7]", "/bin/tool");
        assertThat(tipAt(0.65, FIRST_LANE)).isEmpty();
        assertThat(tipAt(0.85, FIRST_LANE)).contains("Gap: a CPU was offline");
        assertThat(pixel(0.85, FIRST_LANE)).isNotEqualTo(pixel(0.65, FIRST_LANE));

        browser.click("#zoom-in");
        assertThat(browser.text("#window")).isEqualTo("00:00:25.000 to 00:01:15.000");
        browser.click("#zoom-all");
        browser.mouse("mousePressed", LANES, 0.40, FIRST_LANE);
        browser.mouse("mouseMoved", LANES, 0.45, FIRST_LANE);
        browser.mouse("mouseReleased", LANES, 0.45, FIRST_LANE);
        assertThat(browser.text("#window")).matches("00:00:2[1-3].\\d+ to 00:00:2[7-9].\\d+");
        assertThat(tipAt(0.85, FIRST_LANE)).contains("vfs_read");

        browser.search("TCP tool");
        assertThat(browser.text("#hooks tbody"))
                .contains("tcp_connect", "in place")
                .doesNotContain("vfs_read");
        assertThat(browser.count("#changes tbody tr")).isEqualTo(1);
        browser.click("#changes tbody button");
        assertThat(browser.text("#window")).isEqualTo("00:00:49.000 to 00:00:51.000");

        browser.search("ftrace");
        browser.click("#trampolines summary");
        Await.until("the disassembly shows", () -> browser.text("#trampolines").contains("call <tracer>"));
    }

    @Test
    void aJumpShowsItsLaneAndHandsOverTheKeys() throws IOException {
        HookedKernel kernel = new HookedKernel(90, i -> "f" + i).inventoried().by("tool", "/bin/tool");
        IntStream.range(0, 90).forEach(i -> kernel.hook(i, (10 + 10 * i) * SECOND));
        open(kernel.until(1000 * SECOND));
        browser.resize(1280, 500);
        browser.search("tool");

        browser.click("#hooks tbody tr:nth-child(46) button");

        assertThat(laneInTheMiddleOfTheWindow()).isEqualTo("f45");
        assertThat(browser.text("#window")).isEqualTo("00:00:00.000 to 00:16:40.000");
        browser.press("+", "+");
        assertThat(browser.text("#window")).isEqualTo("00:06:15.000 to 00:10:25.000");
        browser.press("ArrowRight");
        assertThat(browser.text("#window")).isEqualTo("00:07:05.000 to 00:11:15.000");

        browser.click("#changes tbody button");
        assertThat(browser.number("document.getElementById('lanes').scrollTop")).isZero();
        browser.press("0", "-", "/");
        assertThat(browser.text("#window")).isEqualTo("00:00:00.000 to 00:16:40.000");
        assertThat(browser.eval("document.activeElement.id")).isEqualTo("search");
        browser.search("f89");
        browser.press("Enter", "+");
        assertThat(browser.text("#window")).isEqualTo("00:14:10.000 to 00:15:50.000");
        browser.click("nav a");
        browser.press("0");
        assertThat(browser.text("#window")).isEqualTo("00:00:00.000 to 00:16:40.000");
    }

    /** Checks, too, that all of the timeline is in the window and below the bar. */
    private static String laneInTheMiddleOfTheWindow() {
        browser.settle();
        String box = "document.getElementById('lanes').getBoundingClientRect()";
        assertThat(browser.number(box + ".top"))
                .isGreaterThan(browser.number("document.getElementById('bar').getBoundingClientRect().bottom"));
        assertThat(browser.number(box + ".bottom")).isLessThanOrEqualTo(browser.number("innerHeight"));
        return tipAt(0.1, (int) browser.number(box + ".height") / 2 + 13);
    }

    @Test
    void keepsHostileNamesAsText() throws IOException {
        String hostile = "</script><img/src=x/onerror=document.title=1><!--{{script}}&amp;\"'";
        List<Batch> batches = new ArrayList<>(new HookedKernel(1, _ -> "f" + hostile)
                .inventoried()
                .by("c" + hostile + "\u202e", "/e" + hostile)
                .fact(0, new Feature("m" + hostile, false, hostile))
                .hook(0, SECOND)
                .until(9 * SECOND));
        batches.set(
                0,
                new Batch.RunStart(
                        new RunStarted("</title>" + hostile, "b", hostile, null, hostile, 1, 1, 0, Runs.BOOT_WALL_NS)));

        open(batches);

        assertThat(browser.text("h1")).isEqualTo("</title>" + hostile);
        assertThat(browser.text("#verdict")).contains("ftrace on f" + hostile, "m" + hostile);
        assertThat(browser.text("#hooks")).contains("f" + hostile, "c" + hostile + "\\u202e", "/e" + hostile);
        assertThat(browser.text("#agents")).contains("/e" + hostile);
        assertThat(tipAt(0.6, FIRST_LANE)).contains("f" + hostile);
        assertThat(browser.count("img")).isZero();
        assertThat(browser.count("script")).isEqualTo(2);
    }

    @Test
    void foldsAStormAndStillFindsEachOfItsFunctions() throws IOException {
        HookedKernel kernel =
                new HookedKernel(40_000, i -> "function_" + i).inventoried().by("tool", "/bin/tool");
        IntStream.range(0, 40_000).forEach(i -> kernel.hook(i, SECOND + 1000L * i));

        open(kernel.until(9 * SECOND));

        assertThat(Files.size(file())).isLessThan(1 << 20);
        assertThat(browser.text("#hooks tbody")).contains("40,000 functions");
        assertThat(browser.count("#hooks tbody tr")).isEqualTo(1);
        browser.search("function_");
        assertThat(browser.text("#hooks .note")).startsWith("The first 50 of 40,000 rows found");
        assertThat(browser.count("*")).isLessThan(2000);
        browser.eval("document.getElementById('lanes').scrollTop = 1e9");
        browser.settle();
        assertThat(tipAt(0.6, 545)).startsWith("function_39999");
        browser.click("#hooks .note button");
        assertThat(browser.count("#hooks tbody tr")).isEqualTo(550);
        browser.search("function_31234");
        assertThat(browser.text("#hooks tbody")).startsWith("function_31234");
    }

    @Test
    void followsTheSystemsThemeAndTheButton() throws IOException {
        open(new HookedKernel(1, _ -> "f").hook(0, SECOND).until(9 * SECOND));
        browser.prefer("light");
        // The axis is opaque, in the panel's colour.
        Await.until("the canvas is light", () -> "255,255,255,255".equals(pixel(0.1, 2)));

        browser.prefer("dark");
        Await.until("the canvas is dark", () -> "23,27,34,255".equals(pixel(0.1, 2)));
        assertThat(browser.eval("getComputedStyle(document.body).backgroundColor"))
                .isEqualTo("rgb(15, 18, 23)");

        browser.click("#theme");
        assertThat(pixel(0.1, 2)).isEqualTo("255,255,255,255");
    }
}
