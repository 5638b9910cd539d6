package dev.ktrail.ship.lines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.output.hooks.Severity;
import dev.ktrail.ship.Message;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileDestinationTest {
    @TempDir
    Path folder;

    /** Messages a and b are delivered to a file that ends in {@code tail}; a space stands for a line break. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''           | {"host":"a"} {"host":"b"}
            {"ho         | {"host":"a"} {"host":"b"}
            {"host":"a"} | {"host":"a"} {"host":"b"}
            {"host":"b   | {"host":"b"} {"host":"a"} {"host":"b"}
            {"host":"c   | {"host":"a"} {"host":"b"}
            000          | {"host":"a"} {"host":"b"}
            {"host":"c"} | {"host":"c"} {"host":"a"} {"host":"b"}
            notes        | notes {"host":"a"} {"host":"b"}
            """)
    void aTornLineIsFinishedOrCutAndAnyOtherIsKept(String tail, String lines) throws IOException {
        Path file = Files.writeString(folder.resolve("events"), "first\n" + tail.replace('0', '\0'));

        new FileDestination(file)
                .deliver(Stream.of("a", "b")
                        .map(host ->
                                new Message(host, 0, Severity.INFO, ("{\"host\":\"" + host + "\"}").getBytes(UTF_8)))
                        .toList());

        assertThat(Files.readString(file)).isEqualTo("first\n" + lines.replace(' ', '\n') + "\n");
    }
}
