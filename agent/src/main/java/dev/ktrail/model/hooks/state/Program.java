package dev.ktrail.model.hooks.state;

import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * The BPF program that an attachment runs. Null means unknown.
 *
 * @param symbol {@code bpf_prog_TAG} or {@code bpf_prog_TAG_name}
 * @param inferred whether it is only the one program that the attaching process had loaded
 */
public record Program(@Nullable Long id, @Nullable String symbol, boolean inferred) {
    private static final String PREFIX = "bpf_prog_";
    private static final int TAG_END = PREFIX.length() + 16;

    public static boolean isSymbol(@Nullable String symbol) {
        return symbol != null
                && symbol.startsWith(PREFIX)
                && symbol.length() >= TAG_END
                && tagOf(symbol).chars().allMatch(HexFormat::isHexDigit);
    }

    public static String symbolOf(String tag) {
        return PREFIX + tag;
    }

    public static String tagOf(String symbol) {
        return symbol.substring(PREFIX.length(), TAG_END);
    }

    /** The name that the program's author gave it; null if there is none. */
    public static @Nullable String nameOf(@Nullable String symbol) {
        return symbol != null && isSymbol(symbol) && symbol.length() > TAG_END + 1
                ? symbol.substring(TAG_END + 1)
                : null;
    }

    /** Its name or, with none, its symbol. */
    public @Nullable String name() {
        String given = nameOf(symbol);
        return given != null ? given : symbol;
    }
}
