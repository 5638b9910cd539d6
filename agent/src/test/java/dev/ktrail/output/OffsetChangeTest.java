package dev.ktrail.output;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.timeline.HookedKernel;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.output.hooks.TimelinePrinter;
import dev.ktrail.output.records.RecordPrinter;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.TimeZone;
import java.util.function.BiFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Text output in Berlin, where 03:00 becomes 02:00 again at 2026-10-25T01:00:00Z. */
class OffsetChangeTest {
    private static final long SECOND = 1_000_000_000;
    private static final long CHANGE_NS = Instant.parse("2026-10-25T01:00:00Z").getEpochSecond() * SECOND;
    private static final String STEP = "# UTC offset changes from +02:00 to +01:00";

    private final TimeZone own = TimeZone.getDefault();

    @BeforeEach
    void moveToBerlin() {
        TimeZone.setDefault(TimeZone.getTimeZone("Europe/Berlin"));
    }

    @AfterEach
    void moveBack() {
        TimeZone.setDefault(own);
    }

    @Test
    void theTimelineMarksTheStep() {
        String text = print((context, out) -> {
            KernelModel model = new KernelModel(context);
            new Timeline(model, new TimelinePrinter(out, OutputFormat.TEXT, false, false));
            return model;
        });

        assertThat(text)
                .containsSubsequence("# 2026-10-25\n", "\n02:59:50.000  + ", "\n" + STEP + "\n02:00:20.000  + ")
                .containsOnlyOnce(STEP);
    }

    @Test
    void decodeMarksTheStep() {
        String text = print((context, out) -> new RecordPrinter(context, TimeRange.ALL, OutputFormat.TEXT, out));

        assertThat(text)
                .containsSubsequence("2026-10-25 02:59:50.000000000", "\n" + STEP + "\n2026-10-25 02:00:20.000000000")
                .containsOnlyOnce(STEP);
    }

    @ParameterizedTest
    @CsvSource({
        "-3601, 2026-10-25 01:59:59.000",
        "-3600, 2026-10-25 02:00:00.000+02:00",
        "0,     2026-10-25 02:00:00.000+01:00",
        "3600,  2026-10-25 03:00:00.000"
    })
    void aTimeThatStandsAloneHasItsOffsetInTheRepeatedHour(long seconds, String expected) {
        assertThat(TimeWriter.local().millis(new Moment("boot", 0, CHANGE_NS + seconds * SECOND, true)))
                .isEqualTo(expected);
    }

    private static String print(BiFunction<Context, Out, Listener> printer) {
        List<Batch> batches = new ArrayList<>(new HookedKernel(2, i -> "f" + i)
                .inventoried()
                .hook(0, 10 * SECOND)
                .hook(1, 40 * SECOND)
                .until(100 * SECOND));
        batches.set(0, Runs.start("boot", 0, CHANGE_NS - 20 * SECOND));
        Context context = new Context();
        return new String(
                Out.render(out -> Runs.decode(context, printer.apply(context, out), batches)), StandardCharsets.UTF_8);
    }
}
