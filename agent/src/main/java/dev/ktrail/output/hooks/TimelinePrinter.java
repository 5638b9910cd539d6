package dev.ktrail.output.hooks;

import dev.ktrail.decode.Moment;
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

    /** Prints for systemd's journal: each event with its priority, and no line that is not an event. */
    public static Consumer<TimelineEvent> forJournal(Out out, OutputFormat format) {
        return new TimelinePrinter(out, format, false, false)::journalEntry;
    }

    /** A line as it is printed, less its time and its line break. */
    public static String plain(EventLine line) {
        byte[] text = Out.render(out -> new TimelinePrinter(out, OutputFormat.TEXT, false, false).words(line, false));
        return new String(text, StandardCharsets.UTF_8);
    }

    @Override
    public void accept(TimelineEvent event) {
        if (format == OutputFormat.JSON) {
            TimelineJson.write(json, event);
        } else if (showsLine(event)) {
            calendar(event.at());
            text(event);
        }
    }

    private void journalEntry(TimelineEvent event) {
        if (format == OutputFormat.JSON) {
            out.put(Severity.of(event).journalPrefix());
            TimelineJson.write(json, event);
        } else if (showsLine(event)) {
            out.put(Severity.of(event).journalPrefix());
            text(event);
        }
    }

    private boolean showsLine(TimelineEvent event) {
        return event.hasLine() && (raw || !event.supporting());
    }

    /** What {@link #accept} would print of the event, whatever came before it. */
    public String wording(TimelineEvent event) {
        byte[] text = Out.render(alone -> new TimelinePrinter(alone, format, false, raw).accept(event));
        return new String(text, StandardCharsets.UTF_8);
    }

    /** Comments on a new day and a new UTC offset, since lines have neither. */
    private void calendar(Moment at) {
        String time = times.bareMillis(at);
        int space = time.indexOf(' ');
        if (space > 0 && !time.substring(0, space).equals(day)) {
            day = time.substring(0, space);
            styled(DIM, "# " + day).put('\n');
        }
        String step = times.offsetChange(at);
        if (step != null) {
            styled(DIM, step).put('\n');
        }
    }

    private void text(TimelineEvent event) {
        String time = times.bareMillis(event.at());
        out.put(time.substring(time.indexOf(' ') + 1)).put("  ");
        words(EventLine.of(event, times), event.supporting());
        out.put('\n');
    }

    private void words(EventLine line, boolean supporting) {
        styled(supporting ? DIM : style(line.sign()), line.sign() + " " + line.kind());
        out.put("  ").name(line.subject());
        line.notes().forEach(note -> out.put("  ").name(note));
        for (String alarm : line.alarms()) {
            out.put("  ");
            styled(ALARM, alarm);
        }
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
