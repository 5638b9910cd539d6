package dev.ktrail.output;

import dev.ktrail.decode.Moment;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Writes times to the nanosecond, formatting each second only once. */
public final class TimeWriter {
    private static final long SECOND = 1_000_000_000;

    private final DateTimeFormatter format;
    private long second = Long.MIN_VALUE;
    private byte[] prefix = {};

    private TimeWriter(String pattern, ZoneId zone) {
        this.format = DateTimeFormatter.ofPattern(pattern, Locale.ROOT).withZone(zone);
    }

    /** RFC 3339 in UTC, up to its closing {@code Z}. */
    static TimeWriter utc() {
        return new TimeWriter("uuuu-MM-dd'T'HH:mm:ss.", ZoneOffset.UTC);
    }

    /** {@code 2026-03-01 04:28:30.970123456} in the reader's zone, which {@code --since} takes back. */
    public static TimeWriter local() {
        return new TimeWriter("uuuu-MM-dd HH:mm:ss.", ZoneId.systemDefault());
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
                prefix = format.format(Instant.ofEpochSecond(wanted)).getBytes(StandardCharsets.US_ASCII);
            }
            out.put(prefix);
        }
        return out.nineDigits((int) (nanos - wanted * SECOND));
    }

    /** The time to the millisecond, for prose and tables. */
    public String millis(Moment moment) {
        byte[] text = Out.render(out -> write(out, moment));
        return new String(text, 0, text.length - 6, StandardCharsets.US_ASCII);
    }
}
