package dev.ktrail.ship;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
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

    /** Only the newest kernels put what a system call wrote into its tracepoint. Any kernel takes a definition. */
    @Test
    void soDoThoseThatTheKernelFetchedForATracepoint() throws IOException {
        Path program = Programs.compileC("fleet/login.c", "-no-pie");
        String address = Command.shell("nm \"$1\" | sed -n 's/ T login$//p'", program)
                .run()
                .ok()
                .stdout()
                .strip();
        String event = "by_hand:login" + ProcessHandle.current().pid();
        define("p:%s %s:0x%x password=+0(%%di):string user=%%si:s64"
                .formatted(event.replace(':', '/'), program, Long.parseLong(address, 16) - 0x400000));
        try {
            Ktrail.run(
                            List.of("record", "-o", rec),
                            List.of("-e", "tracepoint:" + event, "-e", "tracepoint:syscalls:sys_enter_write"),
                            List.of("--", "sh", "-c", "printf written-sec%s ret; exec \"$0\"", program))
                    .ok();
        } finally {
            define("-:" + event.replace(':', '/'));
        }

        assertThat(ship("--addresses").stdout())
                .contains("\"password\":null,\"user\":7")
                .doesNotContain("secret");
        String whole = ship("--strings").stdout();
        assertThat(whole).contains("password-secret");
        assertThat(whole.contains("written-secret"))
                .isEqualTo(Files.readString(Path.of("/sys/kernel/tracing/events/syscalls/sys_enter_write/format"))
                        .contains("__buf_val"));
    }

    private static void define(String command) {
        Command.shell("echo \"$1\" >> /sys/kernel/tracing/dynamic_events", command)
                .run()
                .ok();
    }

    private Result ship(String option) {
        return Ktrail.run("ship", rec, "--to", "-", "--once", "--samples", option, "--state", folder.resolve(option))
                .ok();
    }
}
