package dev.ktrail.ship;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ktrail.bench.Figures;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The sizes of the example recording's messages, as a consumer gets them from a real broker. */
public final class MessageSizes {
    private MessageSizes() {}

    public static void run() throws IOException {
        Path recording = Ktrail.root().resolve("examples/format-1");
        try (Broker broker = new Broker()) {
            Path state = Scratch.directory("sizes");
            Ktrail.run("ship", recording, "--kafka", broker.address(), "--topic", "sizes", "--state", state, "--once")
                    .ok();
            Figures.table("Messages of the example recording:", "Type", "Messages", "Least bytes", "Most bytes");
            broker.values("sizes").stream()
                    .collect(Collectors.groupingBy(
                            value -> (String) Json.object(value).get("type"),
                            TreeMap::new,
                            Collectors.summarizingInt(value -> value.getBytes(UTF_8).length)))
                    .forEach((type, sizes) ->
                            Figures.row("`" + type + "`", sizes.getCount(), sizes.getMin(), sizes.getMax()));
        }
    }
}
