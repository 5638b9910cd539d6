package dev.ktrail.daemon.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Result;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Obstacles that a process can put in its own way, and so need no guest. */
@Tag("slow")
class DoctorIT {
    private final Path program = Programs.compileC("ops/calls.c");

    @TempDir
    private Path folder;

    @Test
    void provesWhatWorksAndCreatesNothing() throws IOException {
        Path config = config("""
                store: {path: new/rec, group: root}
                retention: {max_size: 1M}
                listen: 127.0.0.1:0
                probes: ["uprobe:%s:first"]
                """.formatted(program));
        doctor(List.of(), "--config", config)
                .exits(0)
                .passes("capabilities", "perf_event_paranoid", "seccomp", "pid_namespace", "perf_events")
                .passes("locked_memory", "uprobe", "store", "group", "listen", "probe");
        assertThat(folder.resolve("new")).doesNotExist();
    }

    @Test
    void namesWhatTheConfigurationAsksForInVain() throws IOException {
        try (ServerSocket busy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Path config = config("""
                    store: {path: ., group: no-such-group}
                    listen: %d
                    cgroup: /etc
                    change_ring_size: 64M
                    probes: ["uprobe:%s:frist"]
                    """.formatted(busy.getLocalPort(), program));
            doctor(lockingLittle(), "--config", config, "--passive")
                    .exits(1)
                    .has("store", "failed", "something else than a recording")
                    .has("group", "failed", "no-such-group")
                    .has("listen", "unknown", "in use")
                    .has("cgroup", "failed", "is no cgroup")
                    .has("locked_memory", "failed", "CAP_IPC_LOCK", "ulimit -l")
                    .has("probe", "failed", "Did you mean first");
        }
    }

    @Test
    void aWrongFileIsAUsageError() throws IOException {
        Path config = config("\nlisen: 1\n");
        Result result = Ktrail.run("doctor", "--config", config).expect(2);
        assertThat(result.stderr()).startsWith("ktrail: " + config + ":2: unknown key 'lisen'");
    }

    @Test
    void namesMissingCapabilitiesInText() {
        Result result = Command.of("setpriv", "--bounding-set=-all", "--inh-caps=-all", Ktrail.executable(), "doctor")
                .run()
                .expect(1);
        assertThat(result.stdout())
                .containsPattern("limited +capabilities +this process lacks CAP_PERFMON.*CAP_SYSLOG.*run as root")
                .containsPattern("failed +perf_events +.*EACCES")
                .containsPattern("limited +uprobe +.*CAP_SYS_ADMIN")
                .contains("ktrail cannot record here");
        assertThat(result.stderr()).isEmpty();
    }

    @Test
    void namesSeccomp() {
        doctor(List.of(Programs.compileC("ops/deny_perf.c")), "--passive")
                .exits(1)
                .has("seccomp", "failed", "EPERM", "allow perf_event_open")
                .passes("capabilities", "perf_event_paranoid");
    }

    @Test
    void namesAUserNamespace() {
        doctor(List.of("unshare", "--map-root-user"), "--passive")
                .exits(1)
                .has("capabilities", "limited", "private user namespace", "--userns host");
    }

    /** As in a container. The mounts are hidden in the new namespace alone. */
    @Test
    void namesAPidNamespaceMissingTracefsAndLittleLockedMemory() {
        String hideTracefs = "for at in $(findmnt -rno TARGET -t tracefs,debugfs | sort -r); do"
                + " mount -t tmpfs none \"$at\"; done; exec \"$@\"";
        doctor(List.of("unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", hideTracefs, "sh", lockingLittle()))
                .exits(0)
                .has("pid_namespace", "limited", "private pid namespace", "hostPID")
                .has("tracefs", "limited", "mount -t tracefs")
                .has("tracepoint", "limited", "mount -t tracefs")
                .has("locked_memory", "limited", "instead of", "CAP_IPC_LOCK")
                .passes("uprobe");
    }

    /**
     * 2.25 MiB a CPU. The rings shrink to 2 MiB, and so fit even if another recorder has used up the allowance that the
     * kernel gives each user.
     */
    private static List<String> lockingLittle() {
        long cpus = Long.parseLong(
                Command.of("getconf", "_NPROCESSORS_ONLN").run().ok().stdout().strip());
        return List.of(
                "prlimit",
                "--memlock=" + cpus * (2304 << 10),
                "setpriv",
                "--bounding-set=-ipc_lock",
                "--inh-caps=-ipc_lock");
    }

    private Path config(String text) throws IOException {
        return Files.writeString(folder.resolve("ktrail.yaml"), text);
    }

    private static Report doctor(List<?> wrapper, Object... args) {
        return new Report(Command.of(wrapper, Ktrail.executable(), "doctor", "--format", "json", args)
                .env("KTRAIL_JAVA_OPTS", "-XX:TieredStopAtLevel=1")
                .run());
    }
}
