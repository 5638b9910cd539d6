package dev.ktrail.ship;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Scratch;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ShipStringsIT {
    private final Path folder = Scratch.directory("strings");
    private final Path rec = folder.resolve("rec");

    @Test
    void stringsThatProbesReadLeaveTheHostOnlyOnRequest() {
        Path program = Programs.compileC("fleet/login.c");
        Ktrail.run(
                        List.of("record", "-o", rec),
                        List.of("-e", "uprobe:" + program + ":login(password:str,user:s64,session:ptr)"),
                        List.of("-e", "uretprobe:" + program + ":login(retval:str)"),
                        List.of("-e", "tracepoint:sched:sched_process_exit"),
                        List.of("--", program))
                .ok();

        Result discreet = ship("--addresses");
        assertThat(discreet.stdout()).doesNotContain("secret");
        List<Map<String, Object>> samples = discreet.json("sample");
        assertThat(samples).hasSize(3);
        assertThat(samples.subList(0, 2))
                .allSatisfy(sample -> assertThat(sample)
                        .containsEntry("args", Json.parse("{\"password\":null,\"user\":7,\"session\":\"0x0\"}"))
                        .containsEntry("retval", null));
        Map<String, Object> exit = samples.getLast();
        assertThat(Json.map(exit.get("fields")).get("comm")).isNotNull().isEqualTo(exit.get("comm"));
        assertThat(exit)
                .containsEntry(
                        "message",
                        ". sample  tracepoint:sched:sched_process_exit  by %s[%s]"
                                .formatted(exit.get("comm"), exit.get("pid")));

        Map<String, Object> returned = ship("--strings").json("sample").get(1);
        assertThat(Json.map(returned.get("args"))).containsEntry("password", "password-secret");
        assertThat(returned).containsEntry("retval", "token-secret");
    }

    private Result ship(String option) {
        return Ktrail.run("ship", rec, "--to", "-", "--once", "--samples", option, "--state", folder.resolve(option))
                .ok();
    }
}
