package dev.ktrail.output.report;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Recording;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.output.Out;
import dev.ktrail.query.Replay;
import dev.ktrail.testing.Json;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;

/** The report of a made-up recording. */
record Page(String html, String headline, boolean unexplained) {
    static Page of(List<Batch> batches) {
        return of(batches, TimeRange.ALL, false);
    }

    static Page of(List<Batch> batches, TimeRange range, boolean addresses) {
        Context context = new Context();
        Report report = new Report(context, range, addresses);
        Runs.decode(context, report.listener(), batches);
        return of(report);
    }

    /** With only as much read of the recording as the command reads. */
    static Page of(Recording recording, TimeRange range) {
        Report report = new Report(new Context(), range, false);
        new Replay(recording).range(Timeline.toRead(range, false)).run(report.model(), report.listener());
        return of(report);
    }

    private static Page of(Report report) {
        ByteArrayOutputStream html = new ByteArrayOutputStream();
        Out out = new Out(html);
        String headline = report.write(out, List.of(), "test");
        out.flush();
        return new Page(html.toString(StandardCharsets.UTF_8), headline, report.foundUnexplained());
    }

    /** One of the lists that the script draws from. */
    List<Map<String, Object>> data(String list) {
        return Json.maps(
                Json.object(between("type=\"application/json\">", "</script>")).get(list));
    }

    /** The text of a verdict's card, with a bar between its parts. */
    String card(String title) {
        return between("<h3>" + title + "</h3>", "</article>").replaceAll("(<[^>]+>)+", "|");
    }

    private String between(String opening, String closing) {
        int from = html.indexOf(opening) + opening.length();
        return html.substring(from, html.indexOf(closing, from));
    }
}
