package dev.ktrail;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Ktrail;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** People find the page by searching for a message, so a reworded message must be reworded there too. */
class TroubleshootingTest {
    private static final Pattern QUOTED = Pattern.compile("(?m)(?:^### |^\\| |\\G, )`([^`]+)`");

    @Test
    void everyMessageOnThePageIsInTheProgram() throws IOException {
        String source = source();
        List<String> fragments = QUOTED.matcher(Files.readString(Ktrail.root().resolve("docs/troubleshooting.md")))
                .results()
                .flatMap(message -> Stream.of(message.group(1).split("…")))
                .map(String::strip)
                .toList();
        assertThat(fragments).hasSizeGreaterThan(40);
        assertThat(fragments.stream().filter(fragment -> !source.contains(fragment)))
                .isEmpty();
    }

    /** With adjacent string literals joined. */
    private static String source() throws IOException {
        StringBuilder all = new StringBuilder();
        try (Stream<Path> files = Files.walk(Ktrail.root().resolve("agent/src/main/java"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                all.append(Files.readString(file));
            }
        }
        return all.toString().replaceAll("\"\\s*\\+\\s*\"", "");
    }
}
