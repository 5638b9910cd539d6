package dev.ktrail.output;

import dev.ktrail.decode.Moment;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/** Writes times to the nanosecond, formatting each second only once. */
public final class TimeWriter {
    private static final long SECOND = 1_000_000_000;

    private final ZoneId zone;
    private final char separator;
    private long second = Long.MIN_VALUE;
    private byte[] prefix = {};
    private ZoneOffset offset = ZoneOffset.UTC;
    private @Nullable ZoneOffset lastLineOffset;

    private TimeWriter(char separator, ZoneId zone) {
        this.separator = separator;
        this.zone = zone;
    }

    /** RFC 3339 in UTC, up to its closing {@code Z}. */
    static TimeWriter utc() {
        return new TimeWriter('T', ZoneOffset.UTC);
    }

    /** {@code 2026-03-01 04:28:30.970123456} in the reader's zone, which {@code --since} takes back. */
    public static TimeWriter local() {
        return new TimeWriter(' ', ZoneId.systemDefault());
    }

    /** Writes the wall-clock time or, if the recording has none, seconds since boot. */
    public Out write(Out out, Moment moment) {
        long nanos = moment.wallNs();
        long wanted = Math.floorDiv(nanos, SECOND);
        if (!moment.dated()) {
            out.decimal(wanted).put('.');
        } else {
            moveTo(wanted);
            out.put(prefix);
        }
        return out.nineDigits((int) (nanos - wanted * SECOND));
    }

    /** For a log's next line: a comment to go before it, if its UTC offset is not that of the line before. */
    public @Nullable String offsetChange(Moment moment) {
        if (!moment.dated()) {
            return null;
        }
        moveTo(Math.floorDiv(moment.wallNs(), SECOND));
        ZoneOffset before = lastLineOffset;
        lastLineOffset = offset;
        return before == null || before.equals(offset)
                ? null
                : "# UTC offset changes from " + signed(before) + " to " + signed(offset);
    }

    /** The time to the millisecond, for prose and tables. In an hour that occurs twice, it has its offset. */
    public String millis(Moment moment) {
        String text = bareMillis(moment);
        boolean repeated = moment.dated()
                && zone.getRules()
                                .getValidOffsets(LocalDateTime.ofEpochSecond(second, 0, offset))
                                .size()
                        > 1;
        return repeated ? text + signed(offset) : text;
    }

    /** The same with no offset, for a log that tells of each {@link #offsetChange}. */
    public String bareMillis(Moment moment) {
        byte[] text = Out.render(out -> write(out, moment));
        return new String(text, 0, text.length - 6, StandardCharsets.US_ASCII);
    }

    /** LocalDateTime's own text spares loading a formatter. It leaves out zero seconds unless a fraction follows. */
    private void moveTo(long epochSecond) {
        if (epochSecond != second) {
            second = epochSecond;
            offset = zone.getRules().getOffset(Instant.ofEpochSecond(epochSecond));
            String text = LocalDateTime.ofEpochSecond(epochSecond, 1, offset).toString();
            prefix =
                    text.substring(0, text.length() - 9).replace('T', separator).getBytes(StandardCharsets.US_ASCII);
        }
    }

    private static String signed(ZoneOffset offset) {
        return offset.equals(ZoneOffset.UTC) ? "+00:00" : offset.getId();
    }
}
