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
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Reports in a real browser, used with mouse and keyboard. */
@Tag("browser")
class ReportBrowserIT {
    private static final long SECOND = 1_000_000_000;
    private static final String LANES = "#lanes canvas";
    /** Pixels from the timeline's top to the middle of its first lane of hooks. */
    private static final int FIRST_LANE = 66;

    private static Browser browser;

    @TempDir
    Path directory;

    @BeforeAll
    static void start() throws IOException {
        browser = new Browser();
    }

    @AfterAll
    static void stop() throws IOException {
        browser.close();
    }

    @AfterEach
    void hadNoErrorAndFetchedNothing() {
        assertThat(browser.complaints()).isEmpty();
        assertThat(browser.requests())
                .containsExactly(directory.resolve("report.html").toUri().toString());
    }

    private Path open(List<Batch> batches) throws IOException {
        Path file = Files.writeString(
                directory.resolve("report.html"), Page.of(batches).html());
        browser.open(file);
        return file;
    }

    private static String tipAt(double across, int down) {
        browser.mouse("mouseMoved", LANES, across, down);
        return browser.count("#tip:not([hidden])") == 0 ? "" : browser.text("#tip");
    }

    @Test
    void showsARealRecordingAsTheCommandWritesIt() {
        Path seeker = Programs.compileC("interop/seeker.c", "-fno-omit-frame-pointer");
        Path recording = directory.resolve("rec");
        Path file = directory.resolve("report.html");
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
        Ktrail.run("report", recording, "-o", file).ok();

        browser.open(file);

        assertThat(browser.text("#probes")).contains("200 hits", "seeker", "200 calls: median");
        assertThat(
                        browser.eval(
                                "[...document.querySelectorAll('.latency .soft')].reduce((sum, bar) => sum + Number(bar.textContent), 0)"))
                .isEqualTo(200L);
        browser.mouse("mousePressed", "#flame canvas", 0.5, 27);
        browser.mouse("mouseReleased", "#flame canvas", 0.5, 27);
        assertThat(browser.text("#flame .note")).contains("Showing seeker: 200 hits, 100%");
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
                .contains("vfs_read", "from 00:00:10.000, to 00:00:40.000, 30 s", "tool[7]", "/bin/tool");
        assertThat(tipAt(0.65, FIRST_LANE)).isEmpty();
        assertThat(tipAt(0.85, FIRST_LANE)).contains("Gap: a CPU was offline");
        assertThat(pixel(0.85, FIRST_LANE)).isNotEqualTo(pixel(0.65, FIRST_LANE));

        browser.click("#zoom-in");
        assertThat(browser.text("#window")).isEqualTo("00:00:25.000 + 50 s");
        browser.click("#zoom-all");
        browser.mouse("mousePressed", LANES, 0.40, FIRST_LANE);
        browser.mouse("mouseMoved", LANES, 0.45, FIRST_LANE);
        browser.mouse("mouseReleased", LANES, 0.45, FIRST_LANE);
        assertThat(browser.text("#window")).matches("00:00:2\\d.\\d+ \\+ 6.\\d+ s");
        assertThat(tipAt(0.85, FIRST_LANE)).contains("vfs_read");

        browser.search("TCP tool");
        assertThat(browser.text("#hooks tbody"))
                .contains("tcp_connect", "in place")
                .doesNotContain("vfs_read");
        assertThat(browser.count("#changes tbody tr")).isEqualTo(1);
        browser.click("#changes tbody button");
        assertThat(browser.text("#window")).isEqualTo("00:00:49.000 + 2 s");

        browser.search("ftrace");
        browser.click("#trampolines summary");
        Await.until("the disassembly shows", () -> browser.text("#trampolines").contains("call <tracer>"));
    }

    private static @Nullable Object pixel(double across, int down) {
        return browser.eval("""
                { const canvas = document.querySelector('%s');
                  const copy = new OffscreenCanvas(1, 1).getContext('2d');
                  copy.drawImage(canvas, -Math.round(canvas.width * %s), -%d);
                  copy.getImageData(0, 0, 1, 1).data.join() }""".formatted(LANES, across, down));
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
        assertThat(tipAt(0.6, FIRST_LANE)).contains("f" + hostile);
        assertThat(browser.count("img")).isZero();
        assertThat(browser.count("script")).isEqualTo(2);
    }

    @Test
    void foldsAStormAndStillFindsEachOfItsFunctions() throws IOException {
        HookedKernel kernel =
                new HookedKernel(40_000, i -> "function_" + i).inventoried().by("tool", "/bin/tool");
        IntStream.range(0, 40_000).forEach(i -> kernel.hook(i, SECOND + 1000L * i));

        Path file = open(kernel.until(9 * SECOND));

        assertThat(Files.size(file)).isLessThan(1 << 20);
        assertThat(browser.text("#hooks tbody")).contains("40,000 functions");
        assertThat(browser.count("#hooks tbody tr")).isEqualTo(1);
        browser.search("function_");
        assertThat(browser.text("#hooks .note")).startsWith("The first 50 of 40,000 rows found");
        assertThat(browser.count("*")).isLessThan(2000);
        browser.eval("document.getElementById('lanes').scrollTop = 1e9");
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
