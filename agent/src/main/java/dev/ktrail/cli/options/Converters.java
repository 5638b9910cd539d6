package dev.ktrail.cli.options;

import dev.ktrail.format.Units;
import dev.ktrail.format.UsageException;
import dev.ktrail.journal.Retention;
import dev.ktrail.query.DiffSide;
import dev.ktrail.query.TimeSpec;
import java.time.Duration;
import java.time.ZoneId;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Option values that have their own notation. */
public final class Converters {
    private Converters() {}

    abstract static class Parsing<T> implements ITypeConverter<T> {
        abstract T parse(String text);

        @Override
        public final T convert(String text) {
            try {
                return parse(text);
            } catch (UsageException e) {
                throw new TypeConversionException(String.valueOf(e.getMessage()));
            }
        }
    }

    public static final class ToSize extends Parsing<Long> {
        @Override
        Long parse(String text) {
            return Units.parseSize(text);
        }
    }

    public static final class ToDuration extends Parsing<Duration> {
        @Override
        Duration parse(String text) {
            return Units.parseDuration(text);
        }
    }

    public static final class ToAge extends Parsing<Duration> {
        @Override
        Duration parse(String text) {
            return Retention.parseAge(text);
        }
    }

    public static final class ToSide extends Parsing<DiffSide> {
        @Override
        DiffSide parse(String text) {
            return DiffSide.parse(text, ZoneId.systemDefault());
        }
    }

    public static final class ToTime extends Parsing<TimeSpec> {
        @Override
        TimeSpec parse(String text) {
            return TimeSpec.parse(text, ZoneId.systemDefault());
        }
    }
}
