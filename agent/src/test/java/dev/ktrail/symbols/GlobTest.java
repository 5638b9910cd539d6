package dev.ktrail.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GlobTest {
    @ParameterizedTest
    @CsvSource({
        "vfs_*, vfs_read, true",
        "vfs_*, do_vfs_read, false",
        "*read*, vfs_readv, true",
        "vfs_rea?, vfs_read, true",
        "vfs_rea?, vfs_rea, false",
        "tcp_v[46]_*, tcp_v6_rcv, true",
        "tcp_v[!46]_*, tcp_v6_rcv, false",
        "[a-c]x, bx, true",
        "[]]x, ]x, true",
        "[a-]x, -x, true",
        "a[b, a[b, true",
        "a.b, axb, false",
        "*, '', true"
    })
    void matchesWholeNames(String pattern, String name, boolean matches) {
        assertThat(Glob.of(pattern).matches(name)).isEqualTo(matches);
    }

    @Test
    void agreesWithTheJdksGlob() {
        String[] parts = {"a", "b", "c", "*", "?", "[ab]", "[!a]", "[b-c]"};
        Random random = new Random(1);
        for (int round = 0; round < 3000; round++) {
            String pattern = random.ints(1 + random.nextInt(5), 0, parts.length)
                    .mapToObj(part -> parts[part])
                    .collect(Collectors.joining());
            String name = random.ints(1 + random.nextInt(5), 0, 3)
                    .mapToObj(part -> parts[part])
                    .collect(Collectors.joining());
            assertThat(Glob.of(pattern).matches(name))
                    .as("%s on %s", pattern, name)
                    .isEqualTo(FileSystems.getDefault()
                            .getPathMatcher("glob:" + pattern)
                            .matches(Path.of(name)));
        }
    }

    @Test
    void doesNotBacktrackWithoutBound() {
        assertThat(Glob.of("*a".repeat(200) + "b").matches("a".repeat(2000))).isFalse();
    }
}
