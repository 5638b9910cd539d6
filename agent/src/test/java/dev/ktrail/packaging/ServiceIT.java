package dev.ktrail.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Result;
import java.nio.file.Path;

/** The life of the .deb under a real systemd, inside the unit's sandbox. One boot, since each start is slow there. */
@Kernels(Kernel.V6_12)
class ServiceIT {
    @GuestTest
    void installsRecordsReloadsAndIsRemoved(Kernel kernel) {
        Path deb = Packages.deb();
        try (Guest guest = Guest.fresh(kernel).cpus(1).systemd().boot()) {
            install(guest, deb);
            String pid = property(guest, "MainPID");
            String firstPing = property(guest, "WatchdogTimestampMonotonic");
            assertThat(guest.sh("grep -E '^(CapEff|NoNewPrivs|Seccomp):' /proc/" + pid + "/status | cut -f2"))
                    .isEqualTo("00000044002a4004\n1\n2");
            assertThat(guest.sh("stat -c %U /proc/" + pid)).isEqualTo("ktrail");
            String firstScrape = metrics(guest);

            guest.sh("echo 'probes: [\"kprobe:do_mkdirat\"]' >> /etc/ktrail/ktrail.yaml; systemctl reload ktrail");
            Await.until(
                    "the probe", () -> metrics(guest).contains("ktrail_probe_attached{probe=\"kprobe:do_mkdirat\"} 1"));
            guest.sh("mkdir marker; cd /sys/kernel/tracing; echo vfs_rmdir > set_ftrace_filter;"
                    + "echo function > current_tracer");
            Await.until(
                    "a watchdog ping",
                    () -> !guest.sh("sleep 4; systemctl show -P WatchdogTimestampMonotonic ktrail")
                            .equals(firstPing));
            assertThat(property(guest, "MainPID")).isEqualTo(pid);

            guest.sh("systemctl stop ktrail");
            assertThat(property(guest, "Result")).isEqualTo("success");
            examine(guest.fetch("/var/lib/ktrail"));
            runShipper(guest);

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
        // A host that is itself a container forbids packages to start services. Its package database would take
        // dpkg a minute to read, so this starts from an empty one.
        guest.sh("""
                rm -f /usr/sbin/policy-rc.d
                mount -t tmpfs none /var/lib/dpkg
                mkdir /var/lib/dpkg/{info,updates,triggers}
                : > /var/lib/dpkg/status
                mkdir /run/systemd/system/service.d
                printf '[Service]\\nTimeoutStartSec=15min\\nEnvironment="KTRAIL_JAVA_OPTS=%s"\\n' "$KTRAIL_JAVA_OPTS" \\
                  > /run/systemd/system/service.d/emulation.conf
                """);
        guest.sh("dpkg --unpack " + Guest.quote(deb));
        guest.sh(
                "sed -i 's/#group:/group:/' /etc/ktrail/ktrail.yaml.dpkg-new; dpkg --force-depends --configure ktrail");
        assertThat(property(guest, "ActiveState"))
                .as(() -> guest.run("journalctl -u ktrail").stdout())
                .isEqualTo("active");
        assertThat(guest.run("systemctl is-enabled ktrail ktrail-ship").lines()).containsExactly("enabled", "disabled");
    }

    /** There is no broker here: this shows that the unit's sandbox lets the shipper start and read the recording. */
    private static void runShipper(Guest guest) {
        guest.sh("""
                sed -i 's/^KAFKA=/&127.0.0.1:9092/; s/^SHIP_OPTIONS=/&--listen 127.0.0.1:9978/' /etc/ktrail/ship.env
                systemctl start ktrail-ship
                """);
        Await.until("the shipper to find a backlog", () -> {
            Result state = guest.run("sleep 4; systemctl is-active ktrail-ship || journalctl -u ktrail-ship");
            assertThat(state.stdout()).isEqualTo("active\n");
            return guest.run("busybox wget -qO- http://127.0.0.1:9978/metrics").lines().stream()
                    .anyMatch(line -> line.matches("ktrail_ship_lag_seconds [1-9].*"));
        });
        guest.sh("systemctl stop ktrail-ship");
    }

    private static void examine(Path recording) {
        assertThat(Ktrail.json("decode", recording))
                .anyMatch(line -> "sample".equals(line.get("type")) && "mkdir".equals(line.get("comm")));
        assertThat(Ktrail.json("timeline", recording))
                .filteredOn(line -> "hook_added".equals(line.get("type")) && "vfs_rmdir".equals(line.get("function")))
                .singleElement()
                .satisfies(hook -> assertThat(Json.map(hook.get("by"))).containsEntry("comm", "bash"));
    }

    private static String metrics(Guest guest) {
        return guest.sh("busybox wget -qO- http://127.0.0.1:9977/metrics");
    }

    private static String property(Guest guest, String name) {
        return guest.sh("systemctl show -P " + name + " ktrail");
    }
}
