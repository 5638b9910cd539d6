package dev.ktrail.probe.spec;

import dev.ktrail.format.fact.ValueType;
import dev.ktrail.symbols.Glob;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A probe as typed, before anything is looked up.
 *
 * @param probe the text less its argument list
 * @param object the module, file or tracepoint system; empty if none was given
 * @param provider of a USDT probe; otherwise empty
 * @param name a name or glob; empty for a probe by number
 * @param number an offset from {@code name}, an address or a file offset, as {@code place} says
 * @param parameters null if there was no list
 */
public record ProbeSpec(
        ProbeKind kind,
        String probe,
        String object,
        String provider,
        Place place,
        String name,
        long number,
        @Nullable List<Parameter> parameters) {

    public enum Place {
        NAME,
        ADDRESS,
        FILE_OFFSET
    }

    /**
     * One item of an argument list.
     *
     * @param type null to take the declared one
     * @param source null for the parameter of that name, or else the one at the item's position
     */
    public record Parameter(
            String name, @Nullable ValueType type, @Nullable Expression source) {
        public Parameter(String name, @Nullable ValueType type) {
            this(name, type, null);
        }
    }

    /** Checks the notation alone, and throws {@link dev.ktrail.format.UsageException} if it is wrong. */
    public static ProbeSpec parse(String text) {
        return new ProbeNotation(text).parse();
    }

    public static boolean isGlob(String name) {
        return !Glob.of(name).isLiteral();
    }
}
