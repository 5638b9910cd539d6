package dev.ktrail.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.format.Recording;
import dev.ktrail.format.UsageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiffSideTest {
    @TempDir
    private Path folder;

    private static DiffSide parse(Object text) {
        return DiffSide.parse(text.toString(), ZoneOffset.UTC);
    }

    @Test
    void aPathThatExistsHasNoTimeAndAnyPathCanBeGivenOne() throws IOException {
        Path rec = Files.createDirectory(folder.resolve("root@web1@10:00"));

        assertThat(parse(rec)).isEqualTo(new DiffSide(rec, null));
        assertThat(parse(rec + "/missing")).isEqualTo(new DiffSide(rec.resolve("missing"), null));
        DiffSide earlier = parse(rec + "@-2s");
        assertThat(earlier.path()).isEqualTo(rec);
        assertThat(earlier.at().resolve(new Recording.Span(0, 5_000_000_000L))).isEqualTo(3_000_000_000L);
    }

    @Test
    void onlyTheBareWordIsTheRunningKernel() {
        assertThat(parse("live").path()).isNull();
        assertThat(parse("./live").path()).isEqualTo(Path.of("./live"));
    }

    @Test
    void mistakesNameTheirRemedy() {
        assertThatThrownBy(() -> parse("live@-5m"))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining("./live@-5m");
        assertThatThrownBy(() -> parse(folder + "@noon")).hasMessageContaining("'noon' is not a time");
        assertThatThrownBy(() -> parse(folder + "@")).hasMessageContaining("is not a time");
        assertThatThrownBy(() -> parse(folder + "/root@web1")).hasMessageContaining("neither");
    }
}
