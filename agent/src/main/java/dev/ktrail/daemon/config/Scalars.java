package dev.ktrail.daemon.config;

import dev.ktrail.format.UsageException;
import java.nio.file.Path;
import java.util.Locale;

/** The simple kinds of value. Each is read from its text, whatever type YAML would have guessed. */
final class Scalars {
    private Scalars() {}

    static boolean bool(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on", "1" -> true;
            case "false", "no", "off", "0" -> false;
            default -> throw new UsageException("'" + text + "' is neither true nor false; write one of those");
        };
    }

    /** Digits, which may be grouped in threes. A dot could be a group mark or a decimal point, so it is refused. */
    static long count(String text) {
        if (!text.matches("\\d{1,18}|\\d{1,3}([,_'\\h]\\d{3}){1,5}")) {
            throw new UsageException("'" + text + "' is not a whole number; write digits alone, such as 100000");
        }
        return Long.parseLong(text.replaceAll("\\D", ""));
    }

    /** Relative to the file's folder, since a daemon's working directory means nothing to whoever edits the file. */
    static Path path(Path folder, String text) {
        if (text.startsWith("~") || text.startsWith("$")) {
            throw new UsageException("'" + text + "' is not expanded as a shell would; write the whole path");
        }
        if (text.matches("(?s)\\w+ *[:=].*")) {
            throw new UsageException(
                    "'" + text + "' looks like a key; write 'KEY: VALUE', with a space after the colon");
        }
        return folder.resolve(text).normalize();
    }
}
