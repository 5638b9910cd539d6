package dev.ktrail.packaging;

import static dev.ktrail.packaging.ServiceHost.assertOnlyTheRecorderRuns;
import static dev.ktrail.packaging.ServiceHost.property;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.probe.Samples;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Scratch;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;

/** Upgrades of a service whose ktrail.yaml was edited and whose ship.env was not. Both defaults differ. */
@Tag("extended")
@Kernels(Kernel.V6_12)
class UpgradeIT {
    private static final String PROBE = "kprobe:do_mkdirat";
    private static final String PROGRAM_FILES = "find bin lib runtime ! -type d | LC_ALL=C sort";

    @GuestTest
    void fromTheFirstReleasesDeb(Kernel kernel) {
        Path old = onlyLine(Command.of(Ktrail.root().resolve("scripts/first-release")));
        Path deb = Packages.deb();
        try (Guest guest = ServiceHost.boot(kernel)) {
            guest.sh("dpkg --force-depends --install " + Guest.quote(old));
            // dpkg asks what to do with the edited file, and gets its default answer.
            upgrade(guest, "echo | dpkg --force-depends --install " + Guest.quote(deb), "dpkg-dist");
            guest.sh("systemctl stop ktrail");
            List<Map<String, Object>> hook = examine(guest.fetch("/var/lib/ktrail"));
            // That release recorded too little to tell that the hook after the gap is the same one.
            assertThat(hook.getLast()).containsEntry("since", null);

            // As after a removal, which stops the shipper and leaves it enabled.
            guest.sh("""
                    systemctl disable ktrail; systemctl enable ktrail-ship
                    DPKG_MAINTSCRIPT_PACKAGE=ktrail /var/lib/dpkg/info/ktrail.postinst configure
                    """);
            assertThat(guest.sh("systemctl show -P ExecMainPID ktrail-ship")).isNotEqualTo("0");
        }
    }

    @GuestTest
    void fromAnEarlierRpmAndThenErased(Kernel kernel) {
        String script = """
                tar -xf "$1" --strip-components=1
                echo '# An earlier default.' | tee -a etc/ktrail.yaml >> etc/ship.env
                touch lib/dropped.jar
                "$2/agent/packaging/rpm/make-rpm" . 0.0.1-early "$3"
                """;
        Path old = onlyLine(Command.shell(script, Packages.tarball(), Ktrail.root(), Scratch.directory("rpm"))
                .in(Scratch.directory("earlier"))
                .env("GZIP_LEVEL", 1));
        // Debian's libraries are in no database of rpm's.
        String rpm = "rpm --dbpath /scratch/rpm --nodeps ";
        try (Guest guest = ServiceHost.boot(kernel)) {
            // As when the operator has made it for store.group.
            guest.sh("groupadd --system ktrail");
            guest.sh(rpm + "--install " + Guest.quote(old));
            // The upgrade must bring up a recorder that is enabled and down.
            upgrade(guest, "systemctl stop ktrail; " + rpm + "--upgrade " + Guest.quote(Packages.rpm()), "rpmnew");
            assertThat(guest.run(rpm + "--verify ktrail").lines())
                    .singleElement()
                    .asString()
                    .endsWith(" c /etc/ktrail/ktrail.yaml");
            String pid = property(guest, "MainPID");

            assertThat(guest.sh(rpm + "--erase ktrail"))
                    .contains("the recording in /var/lib/ktrail and its user are kept");
            guest.sh("test ! -e /proc/" + pid + "; cmp edited /etc/ktrail/ktrail.yaml.rpmsave");
            assertThat(
                            guest.sh(
                                    "ls -d /usr/{,share/}*/ktrail /{etc,usr/lib}/systemd/system/{,*/}ktrail* 2> /dev/null || true"))
                    .isEmpty();
            List<Map<String, Object>> hook = examine(guest.fetch("/var/lib/ktrail"));
            assertThat(hook.getLast()).containsEntry("since", hook.getFirst().get("time"));
        }
    }

    /** Makes a hook and three hits before the upgrade; after it, makes two hits and removes the hook. */
    private static void upgrade(Guest guest, String command, String suffixOfNewDefault) {
        assertOnlyTheRecorderRuns(guest);
        String oldPid = property(guest, "MainPID");
        assertThat(guest.sh("stat -c %U /proc/" + oldPid)).isEqualTo("ktrail");
        guest.sh("echo 'probes: [\"" + PROBE
                + "\"]' >> /etc/ktrail/ktrail.yaml; cp /etc/ktrail/ktrail.yaml edited; systemctl reload ktrail");
        Await.until(
                "the reload", () -> guest.sh("sleep 2; journalctl -u ktrail").contains("reloaded"));
        guest.sh("""
                cp /bin/mkdir before; cp /bin/mkdir after
                (cd /sys/kernel/tracing; echo vfs_rmdir > set_ftrace_filter; echo function > current_tracer)
                ./before 1 2 3
                """);

        guest.sh(command);

        assertOnlyTheRecorderRuns(guest);
        assertThat(property(guest, "MainPID")).isNotEqualTo(oldPid);
        String defaults = Guest.quote(Ktrail.root().resolve("agent/packaging"));
        guest.sh("""
                cmp edited /etc/ktrail/ktrail.yaml
                cmp %1$s/ktrail.yaml /etc/ktrail/ktrail.yaml.%2$s
                cmp %1$s/ship.env /etc/ktrail/ship.env
                ./after 4 5
                echo nop > /sys/kernel/tracing/current_tracer
                """.formatted(defaults, suffixOfNewDefault));
        assertThat(guest.run("cd /usr/lib/ktrail; " + PROGRAM_FILES).ok().lines())
                .isEqualTo(Command.shell(PROGRAM_FILES)
                        .in(Ktrail.dist())
                        .run()
                        .ok()
                        .lines());
    }

    /** Returns the addition and the removal of the hook. */
    private static List<Map<String, Object>> examine(Path recording) {
        Samples samples = Samples.decode(recording);
        assertThat(samples.by("before").of(PROBE)).hasSize(3);
        assertThat(samples.by("after").of(PROBE)).hasSize(2);

        Map<String, Object> info = Ktrail.json("info", recording).getFirst();
        assertThat(info).containsEntry("lost", 0L).containsEntry("damaged_batches", 0L);
        assertThat(Json.maps(info.get("runs")))
                .extracting(run -> run.get("ended"))
                .containsExactly("SIGTERM", "SIGTERM");

        List<Map<String, Object>> timeline = Ktrail.json("timeline", recording);
        assertThat(timeline)
                .filteredOn(line -> "gap".equals(line.get("type")))
                .extracting(gap -> gap.get("reason"))
                .containsOnly("not_running");
        List<Map<String, Object>> hook = timeline.stream()
                .filter(line -> "vfs_rmdir".equals(line.get("function")) && "ftrace".equals(line.get("mechanism")))
                .toList();
        assertThat(hook).extracting(line -> line.get("type")).containsExactly("hook_added", "hook_removed");
        assertThat(Json.map(hook.getFirst().get("by"))).containsEntry("comm", "bash");
        return hook;
    }

    private static Path onlyLine(Command command) {
        return Path.of(
                command.timeout(Duration.ofMinutes(20)).run().ok().stdout().strip());
    }
}
