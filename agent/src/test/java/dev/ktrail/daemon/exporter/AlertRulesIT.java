package dev.ktrail.daemon.exporter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("server")
class AlertRulesIT {
    private final Path packaging = Ktrail.root().resolve("agent/packaging");

    @Test
    void promtoolAcceptsTheRulesAndTheirCases() {
        Command.of("promtool", "check", "rules", "--lint-fatal", "alerts.yaml")
                .in(packaging)
                .run()
                .ok();
        Command.of("promtool", "test", "rules", "alerts.test.yaml")
                .in(packaging)
                .run()
                .ok();
    }

    @Test
    void everyAlertHasACaseAndIsDocumented() throws IOException {
        String cases = Files.readString(packaging.resolve("alerts.test.yaml"));
        String page = Files.readString(Ktrail.root().resolve("docs/metrics.md"));
        assertThat(Pattern.compile("- alert: (\\w+)")
                        .matcher(Files.readString(packaging.resolve("alerts.yaml")))
                        .results()
                        .map(alert -> alert.group(1)))
                .isNotEmpty()
                .allSatisfy(alert -> {
                    assertThat(cases).containsPattern(alert + "\\b");
                    assertThat(page).contains("`" + alert + "`");
                });
    }
}
