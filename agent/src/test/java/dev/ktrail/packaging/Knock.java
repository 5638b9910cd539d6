package dev.ktrail.packaging;

import dev.ktrail.testing.Json;
import dev.ktrail.testing.Programs;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;

/** The workload of the packaging tests. It is static, so that it runs in the image too. */
final class Knock {
    private Knock() {}

    static Path program() {
        return Programs.compileC("packaging/knock.c", "-static");
    }

    static String probe(Object program) {
        return "uprobe:" + program + ":knock(number:s64)";
    }

    /** The argument of every hit in the output of {@code decode --format json}. */
    static List<Object> numbers(String decoded) {
        return Json.lines(decoded).stream()
                .filter(line -> "sample".equals(line.get("type")))
                .map(sample -> Json.map(sample.get("args")).get("number"))
                .toList();
    }

    static List<Long> upTo(int count) {
        return LongStream.range(0, count).boxed().toList();
    }
}
