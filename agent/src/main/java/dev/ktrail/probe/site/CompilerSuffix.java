package dev.ktrail.probe.site;

import java.util.regex.Pattern;

/** What gcc and clang mean by the suffixes that they add to a function's name. */
public enum CompilerSuffix {
    /** The function itself, under its own name or one made unique for link-time optimisation. */
    SAME,
    /** A whole copy that is specialised for its callers, and may have lost arguments or its result. */
    CLONE,
    /** The tail of a function whose head was inlined. It is called, but only on some paths. */
    PART,
    /** Unlikely blocks moved aside, or padding: jumped to or never run, so no function. */
    FRAGMENT;

    private static final Pattern KNOWN = Pattern.compile(
            "(?:\\.(?:isra|constprop|part|cold|llvm|lto_priv|specialized|localalias|__uniq)(?:\\.\\d++)?)++$");

    /** The name as written in the source. */
    public static String sourceName(String symbol) {
        return symbol.indexOf('.') < 0 ? symbol : KNOWN.matcher(symbol).replaceFirst("");
    }

    public static CompilerSuffix of(String symbol) {
        String suffix = symbol.substring(sourceName(symbol).length());
        if (suffix.contains(".cold") || symbol.startsWith("__pfx_") || symbol.startsWith("__cfi_")) {
            return FRAGMENT;
        }
        if (suffix.contains(".part")) {
            return PART;
        }
        return suffix.contains(".isra") || suffix.contains(".constprop") || suffix.contains(".specialized")
                ? CLONE
                : SAME;
    }

    public boolean isWholeFunction() {
        return this == SAME || this == CLONE;
    }
}
