package dev.ktrail.cli.read;

import dev.ktrail.cli.options.Converters;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Recording;
import dev.ktrail.format.UsageException;
import dev.ktrail.query.Recordings;
import dev.ktrail.query.TimeSpec;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --since} and {@code --until}, for every command that reads a range. */
final class RangeOptions {
    static final String TIME_HELP = "RFC 3339, a local date and time, a time of day, or relative to the end (-5m).";

    @Option(
            names = "--since",
            paramLabel = "TIME",
            converter = Converters.ToTime.class,
            description = "Start at this time: " + TIME_HELP)
    private @Nullable TimeSpec since;

    @Option(
            names = "--until",
            paramLabel = "TIME",
            converter = Converters.ToTime.class,
            description = "Stop just before this time.")
    private @Nullable TimeSpec until;

    /** Relative times count from the recording's end or, when following, from now. */
    TimeRange resolve(Recording recording, boolean follow) {
        if (since == null && until == null) {
            return TimeRange.ALL;
        }
        Recording.Span span = Recordings.span(recording, follow);
        TimeRange range = new TimeRange(
                since == null ? Long.MIN_VALUE : since.resolve(span),
                until == null ? Long.MAX_VALUE : until.resolve(span));
        if (range.sinceNs() > range.untilNs()) {
            throw new UsageException("--since is later than --until; swap them, or give each a date");
        }
        return range;
    }
}
