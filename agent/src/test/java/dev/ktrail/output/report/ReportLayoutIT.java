package dev.ktrail.output.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.TimeRange;
import dev.ktrail.model.timeline.HookedKernel;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Whether the page can be read: in any window, in either theme, and on paper. */
class ReportLayoutIT extends PageInBrowser {
    private static final List<Integer> WIDTHS = List.of(360, 700, 880, 1280);

    /** With addresses, so that its lines are as long as they get. */
    private static Page incident;

    @BeforeAll
    static void render() {
        incident = Page.of(Incident.batches(), TimeRange.ALL, true);
    }

    @Test
    void nothingIsHiddenBesideTheWindowOrUnderTheBar() throws IOException {
        open(incident);

        for (int width : WIDTHS) {
            browser.resize(width, 700);

            assertThat(browser.strings("""
                    [...document.querySelectorAll('td, .card, summary')]
                      .filter(node => node.textContent && (!node.checkVisibility() || node.scrollWidth > node.clientWidth
                        || node.getBoundingClientRect().right > document.documentElement.clientWidth))
                      .map(node => node.textContent)""")).as("cut off at %d pixels", width).isEmpty();
            assertThat(browser.strings("""
                    [...document.querySelectorAll('nav a')].filter(link => {
                      link.click();
                      const top = document.querySelector(link.hash).getBoundingClientRect().top;
                      return top < document.getElementById('bar').getBoundingClientRect().bottom || top > innerHeight;
                    }).map(link => link.hash)"""))
                    .as("out of sight at %d pixels", width)
                    .isEmpty();
        }
        browser.resize(360, 700);
        assertThat(
                        browser.strings(
                                "[...document.querySelector('#hooks tbody tr').cells].map(cell => getComputedStyle(cell, '::before').content)"))
                .endsWith("\"Since\"", "\"State\"");
    }

    @Test
    void noPartOfADisassemblyOverlapsAnother() throws IOException {
        open(incident);
        browser.search("kprobe_ftrace_handler");
        browser.click("#trampolines details:not([hidden]) summary");
        Await.until("the disassembly shows", () -> browser.text("#trampolines").contains("call"));

        for (int width : WIDTHS) {
            browser.resize(width, 700);

            assertThat(browser.strings("""
                    { const parts = [...document.querySelector('.listing').children].map(node => {
                        const range = new Range();
                        range.selectNodeContents(node);
                        return { text: node.textContent, box: range.getBoundingClientRect() };
                      });
                      const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
                      parts.filter(one => one.box.right > innerWidth || parts.some(other => other !== one && meet(one.box, other.box)))
                        .map(one => one.text) }""")).as("at %d pixels", width).isEmpty();
        }
    }

    @Test
    void printsEveryLaneAndRowInLightColours() throws IOException {
        HookedKernel kernel = new HookedKernel(90, i -> "f" + i).inventoried().by("tool", "/bin/tool");
        IntStream.range(0, 90).forEach(i -> kernel.hook(i, (1 + i) * SECOND));
        open(kernel.until(1000 * SECOND));
        browser.click("#theme");
        browser.eval("""
                addEventListener('beforeprint', () => (window.paper =
                  document.querySelector('#sheets canvas').getContext('2d').getImageData(2, 2, 1, 1).data.join()))""");

        Path pdf = Files.write(directory.resolve("report.pdf"), browser.print());

        // Only a bar has this label.
        assertThat(Command.of("pdftotext", "-layout", pdf, "-").run().ok().lines())
                .filteredOn(line -> line.contains("tracer \u00b7 tool[7]"))
                .map(line -> line.strip().split(" ", 2)[0])
                .containsExactlyElementsOf(
                        IntStream.range(0, 90).mapToObj(i -> "f" + i).toList());
        assertThat(browser.eval("paper")).isEqualTo("255,255,255,255");
        assertThat(browser.count("#hooks tbody tr")).isEqualTo(90);
        browser.settle();
        assertThat(pixel(0.1, 2)).isEqualTo("23,27,34,255");
    }

    /** The measure and the limit are those of WCAG 2 for small text. A bar's label has the panel's colour. */
    @Test
    void badgesAndTheLabelsOfBarsStandOutInBothThemes() throws IOException {
        open(incident);
        assertThat(browser.count(".badge")).isGreaterThan(100);

        for (String theme : List.of("light", "dark")) {
            browser.prefer(theme);

            assertThat(browser.strings("""
                    { const pen = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
                      const panel = getComputedStyle(document.querySelector('.panel')).backgroundColor;
                      const luminance = colour => {
                        [panel, colour].forEach(layer => { pen.fillStyle = layer; pen.fillRect(0, 0, 1, 1); });
                        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(value => value / 255)
                          .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
                        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
                      };
                      [...document.querySelectorAll('.badge, #legend .key:not(.outlined, .hatched)')].filter(node => {
                        const { color, backgroundColor } = getComputedStyle(node);
                        const ratio = luminance(node.matches('.key') ? panel : color) / luminance(backgroundColor);
                        return Math.max(ratio, 1 / ratio) < 4.5;
                      }).map(node => node.className) }""")).as(theme).isEmpty();
        }
    }

    @Test
    void theLegendExplainsEachKindOfRedThatIsDrawn() throws IOException {
        open(incident);
        assertThat(browser.texts("#legend li"))
                .contains(
                        "red outline and name: unexpected",
                        "red bar: module or rule at fault",
                        "red mark: change that needs attention",
                        "gap");

        open(new HookedKernel(1, _ -> "f").inventoried().hook(0, SECOND).until(9 * SECOND));
        assertThat(browser.text("#legend")).contains("ftrace").doesNotContain("red", "gap");
    }
}
