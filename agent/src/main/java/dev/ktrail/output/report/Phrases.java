package dev.ktrail.output.report;

import dev.ktrail.format.fact.Gap;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** The report's wording of numbers, times and gaps. Times are in UTC, since a ticket is read in many zones. */
final class Phrases {
    private static final DateTimeFormatter UTC =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT).withZone(ZoneOffset.UTC);

    private Phrases() {}

    static String number(long value) {
        return String.format(Locale.ROOT, "%,d", value);
    }

    static String count(long count, String noun) {
        return number(count) + " " + noun + (count == 1 ? "" : "s");
    }

    static String time(long wallNs, boolean dated) {
        return dated ? UTC.format(Instant.EPOCH.plusNanos(wallNs)) : String.format(Locale.ROOT, "%.3f s", wallNs / 1e9);
    }

    static String cause(Gap gap) {
        return switch (gap.reason()) {
            case RING_FULL -> "a ring overflowed";
            case HANDOFF_FULL -> "the recorder fell behind";
            case STORE_FAILED -> "the store could not be written";
            case CPU_OFFLINE -> "a CPU was offline";
            case NOT_RUNNING -> gap.probe() == null ? "the recorder was not running" : "a probe was not attached";
            case RATE_LIMITED -> "a probe was throttled";
            case PAUSED -> "a probe was paused";
            case DAMAGED -> "the recording is damaged";
            case PRUNED -> "older records were pruned";
        };
    }

    /** What a gap may have cost, such as {@code probe hits on CPU 3}. */
    static String scope(Gap gap) {
        String what = switch (gap.stream()) {
            case CHANGES -> "kernel changes";
            case TASKS -> "process names and mappings";
            case SAMPLES -> "probe hits";
            case null -> "all records";
        };
        return (gap.probe() == null ? what : "hits of " + gap.probe())
                + (gap.cpu() == null ? "" : " on CPU " + gap.cpu());
    }
}
