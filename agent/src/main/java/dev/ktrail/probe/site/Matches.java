package dev.ktrail.probe.site;

import dev.ktrail.format.KtrailException;
import java.util.Collection;
import java.util.stream.Collectors;

/** Limits on what one probe may match, and on how much of it a message shows. */
public final class Matches {
    public static final int MAX = 1024;
    private static final int SHOWN = 12;

    private Matches() {}

    public static void requireFew(int count) {
        if (count > MAX) {
            throw new KtrailException("it matches more than the limit of " + MAX + " places, each of which takes a"
                    + " descriptor on every CPU; narrow the pattern, with the help of `ktrail list`");
        }
    }

    public static String some(Collection<String> items) {
        return items.stream().limit(SHOWN).collect(Collectors.joining(", "))
                + (items.size() > SHOWN ? " and " + (items.size() - SHOWN) + " more" : "");
    }
}
