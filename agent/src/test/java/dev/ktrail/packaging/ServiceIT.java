package dev.ktrail.packaging;

import static dev.ktrail.packaging.ServiceHost.assertOnlyTheRecorderRuns;
import static dev.ktrail.packaging.ServiceHost.property;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.probe.Samples;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import java.nio.file.Path;
import java.util.List;

/** The life of the .deb under a real systemd, inside the unit's sandbox. One boot, since each start is slow there. */
@Kernels(Kernel.V6_12)
class ServiceIT {
    private static final String TIME = "\\d\\d:\\d\\d:\\d\\d\\.\\d{3}  ";

    @GuestTest
    void installsRecordsReloadsAndIsRemoved(Kernel kernel) {
        Path deb = Packages.deb();
        try (Guest guest = ServiceHost.boot(kernel)) {
            install(guest, deb);
            String pid = property(guest, "MainPID");
            String firstPing = property(guest, "WatchdogTimestampMonotonic");
            assertThat(guest.sh("grep -E '^(CapEff|NoNewPrivs|Seccomp):' /proc/" + pid + "/status | cut -f2"))
                    .isEqualTo("00000044002a4004\n1\n2");
            assertThat(guest.sh("stat -c %U /proc/" + pid)).isEqualTo("ktrail");
            String firstScrape = metrics(guest);

            guest.sh("echo 'expected_hooks: []' >> /etc/ktrail/ktrail.yaml");
            guest.sh(
                    "echo 'probes: [\"kprobe:do_mkdirat\", \"kprobe:vfs_mkdir(dentry->d_name.name:str)\"]' >> /etc/ktrail/ktrail.yaml; systemctl reload ktrail");
            Await.until(
                    "the probe", () -> metrics(guest).contains("ktrail_probe_attached{probe=\"kprobe:vfs_mkdir\"} 1"));
            guest.sh("mkdir marker; cd /sys/kernel/tracing; echo vfs_rmdir > set_ftrace_filter;"
                    + "echo function > current_tracer");
            Await.until(
                    "a watchdog ping",
                    () -> !guest.sh("sleep 4; systemctl show -P WatchdogTimestampMonotonic ktrail")
                            .equals(firstPing));
            guest.sh("echo nop > /sys/kernel/tracing/current_tracer");
            guest.sh("echo 'no_such_key: 1' >> /etc/ktrail/ktrail.yaml; systemctl reload ktrail");
            Await.until("the refusal", () -> metrics(guest).contains("ktrail_config_last_reload_successful 0"));
            assertThat(property(guest, "MainPID")).isEqualTo(pid);

            guest.sh("systemctl stop ktrail");
            assertThat(property(guest, "Result")).isEqualTo("success");
            assertThat(guest.sh("cd /sys/kernel/tracing; cat dynamic_events; stat -c %U dynamic_events"))
                    .isEqualTo("root");
            examine(guest.fetch("/var/lib/ktrail"));
            examineJournal(guest);
            ShipperUnit.run(guest);

            guest.sh("dpkg --purge ktrail");
            assertThat(guest.sh("ls -d /usr/*/ktrail /etc/ktrail /etc/systemd/system/*/ktrail* 2> /dev/null || true"))
                    .isEmpty();
            guest.sh("test -d /var/lib/ktrail");
            assertThat(firstScrape.lines().filter(line -> line.startsWith("ktrail_feature_available")))
                    .isNotEmpty()
                    .allMatch(line -> line.endsWith(" 1.0"));
        }
    }

    private static void install(Guest guest, Path deb) {
        guest.sh("dpkg --unpack " + Guest.quote(deb));
        guest.sh(
                "sed -i 's/#group:/group:/' /etc/ktrail/ktrail.yaml.dpkg-new; dpkg --force-depends --configure ktrail");
        assertOnlyTheRecorderRuns(guest);
    }

    private static void examineJournal(Guest guest) {
        assertThat(journal(guest, "info..info"))
                .anyMatch(line -> line.startsWith("ktrail: recording to /var/lib/ktrail"))
                .anyMatch(line -> line.matches(TIME + "- ftrace  vfs_rmdir  by bash.*"))
                .noneMatch(line -> line.contains("UNEXPECTED") || line.startsWith("#") || line.startsWith("<"));
        assertThat(journal(guest, "warning..warning"))
                .anyMatch(line -> line.matches(TIME + "\\+ ftrace  vfs_rmdir  by bash.*  UNEXPECTED"))
                .anyMatch(line -> line.startsWith("ktrail: reload failed"))
                .noneMatch(
                        line -> line.contains("_mkdir") || line.contains("recording to") || line.contains("serving"));
        assertThat(journal(guest, "err")).isEmpty();

        guest.run("systemctl start ktrail").expect(1);
        Await.until("the error", () -> journal(guest, "err").stream().anyMatch(line -> line.contains("no_such_key")));
    }

    private static List<String> journal(Guest guest, String priorities) {
        return guest.run("journalctl --sync; journalctl -q -o cat -u ktrail -t ktrail -p " + priorities)
                .ok()
                .lines();
    }

    private static void examine(Path recording) {
        Samples samples = Samples.decode(recording).by("mkdir");
        assertThat(samples.of("kprobe:do_mkdirat")).isNotEmpty();
        assertThat(samples.argument("kprobe:vfs_mkdir", "name")).containsExactly("marker");
        assertThat(Ktrail.json("timeline", recording))
                .filteredOn(line -> "hook_added".equals(line.get("type")) && "vfs_rmdir".equals(line.get("function")))
                .singleElement()
                .satisfies(hook -> assertThat(Json.map(hook.get("by"))).containsEntry("comm", "bash"));
    }

    private static String metrics(Guest guest) {
        return guest.sh("busybox wget -qO- http://127.0.0.1:9977/metrics");
    }
}
