package dev.ktrail.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A command that the manual shows after a {@code $}, and the output under it. */
public record Transcript(String command, String output) {
    private static final Pattern SHOWN = Pattern.compile("(?ms)^\\$ ([^\\n]+)\\n(.*?)(?=^\\$ |^```)");

    /** @param page from the project's root */
    public static List<Transcript> of(String page) throws IOException {
        return SHOWN.matcher(Files.readString(Ktrail.root().resolve(page)))
                .results()
                .map(shown -> new Transcript(shown.group(1), shown.group(2)))
                .toList();
    }

    /** A regular expression for the output, in which an ellipsis stands for anything. */
    public String pattern() {
        return Pattern.compile("(?m)^…\\n|…")
                .splitAsStream(output + "\0")
                .map(part -> Pattern.quote(part.replace("\0", "")))
                .collect(Collectors.joining(".*", "(?s)", ""));
    }
}
