package dev.ktrail.output.hooks;

import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.TimeWriter;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;

/** Prints timeline events, a line each. The caller flushes. */
public final class TimelinePrinter implements Consumer<TimelineEvent> {
    private static final String RESET = "\033[0m";
    private static final String ALARM = "\033[1;31m";
    private static final String DIM = "\033[2m";

    private final Out out;
    private final OutputFormat format;
    private final boolean colour;
    private final boolean raw;
    private final JsonLine json;
    private final TimeWriter times = TimeWriter.local();
    private String day = "";

    /** With {@code raw}, text shows supporting events too; JSON always does. */
    public TimelinePrinter(Out out, OutputFormat format, boolean colour, boolean raw) {
        this.out = out;
        this.format = format;
        this.colour = colour;
        this.raw = raw;
        this.json = new JsonLine(out);
    }

    @Override
    public void accept(TimelineEvent event) {
        if (format == OutputFormat.JSON) {
            TimelineJson.write(json, event);
        } else if (event.hasLine() && (raw || !event.supporting())) {
            text(event);
        }
    }

    /** What {@link #accept} would print of the event, whatever came before it. */
    public String wording(TimelineEvent event) {
        byte[] text = Out.render(alone -> new TimelinePrinter(alone, format, false, raw).accept(event));
        return new String(text, StandardCharsets.UTF_8);
    }

    private void text(TimelineEvent event) {
        String time = times.bareMillis(event.at());
        int space = time.indexOf(' ');
        if (space > 0 && !time.substring(0, space).equals(day)) {
            day = time.substring(0, space);
            styled(DIM, "# " + day).put('\n');
        }
        String step = times.offsetChange(event.at());
        if (step != null) {
            styled(DIM, step).put('\n');
        }
        EventLine line = EventLine.of(event, times);
        out.put(time.substring(space + 1)).put("  ");
        styled(event.supporting() ? DIM : style(line.sign()), line.sign() + " " + line.kind());
        out.put("  ").name(line.subject());
        line.notes().forEach(note -> out.put("  ").name(note));
        for (String alarm : line.alarms()) {
            out.put("  ");
            styled(ALARM, alarm);
        }
        out.put('\n');
    }

    private Out styled(String style, String ownText) {
        return colour ? out.put(style).put(ownText).put(RESET) : out.put(ownText);
    }

    private static String style(char sign) {
        return switch (sign) {
            case '+' -> "\033[32m";
            case '-' -> "\033[31m";
            case '!' -> ALARM;
            default -> "\033[33m";
        };
    }
}
