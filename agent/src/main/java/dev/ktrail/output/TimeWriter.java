package dev.ktrail.output;

import dev.ktrail.decode.Moment;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;

/** Writes times to the nanosecond, formatting each second only once. */
public final class TimeWriter {
    private static final long SECOND = 1_000_000_000;

    private final ZoneId zone;
    private final char separator;
    private long second = Long.MIN_VALUE;
    private byte[] prefix = {};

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
            if (wanted != second) {
                second = wanted;
                prefix = prefix(wanted);
            }
            out.put(prefix);
        }
        return out.nineDigits((int) (nanos - wanted * SECOND));
    }

    /** LocalDateTime's own text spares loading a formatter. It leaves out zero seconds unless a fraction follows. */
    private byte[] prefix(long epochSecond) {
        String text = LocalDateTime.ofInstant(Instant.ofEpochSecond(epochSecond, 1), zone)
                .toString();
        return text.substring(0, text.length() - 9).replace('T', separator).getBytes(StandardCharsets.US_ASCII);
    }

    /** The time to the millisecond, for prose and tables. */
    public String millis(Moment moment) {
        byte[] text = Out.render(out -> write(out, moment));
        return new String(text, 0, text.length - 6, StandardCharsets.US_ASCII);
    }
}
