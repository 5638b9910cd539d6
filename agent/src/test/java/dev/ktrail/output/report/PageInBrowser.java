package dev.ktrail.output.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.Batch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** Tests of reports opened from a file, in one browser for each class. No page may raise an error or make a request. */
@Tag("browser")
abstract class PageInBrowser {
    static final long SECOND = 1_000_000_000;
    static final String LANES = "#lanes canvas";
    /** Pixels from the timeline's top to the middle of its first lane of hooks. */
    static final int FIRST_LANE = 66;

    static Browser browser;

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

    @BeforeEach
    void useALightWideWindow() {
        browser.resize(1280, 900);
        browser.prefer("light");
    }

    @AfterEach
    void hadNoErrorAndFetchedNothing() {
        assertThat(browser.complaints()).isEmpty();
        assertThat(browser.requests()).containsExactly(file().toUri().toString());
    }

    Path file() {
        return directory.resolve("report.html");
    }

    void open(List<Batch> batches) throws IOException {
        open(Page.of(batches));
    }

    void open(Page page) throws IOException {
        browser.open(Files.writeString(file(), page.html()));
    }

    static String tipAt(double across, int down) {
        browser.mouse("mouseMoved", LANES, across, down);
        return browser.count("#tip:not([hidden])") == 0 ? "" : browser.text("#tip");
    }

    /** As {@code red,green,blue,alpha}. */
    static Object pixel(double across, int down) {
        return browser.eval("""
                { const canvas = document.querySelector('%s');
                  const copy = new OffscreenCanvas(1, 1).getContext('2d');
                  copy.drawImage(canvas, -Math.round(canvas.width * %s), -%d);
                  copy.getImageData(0, 0, 1, 1).data.join() }""".formatted(LANES, across, down));
    }
}
