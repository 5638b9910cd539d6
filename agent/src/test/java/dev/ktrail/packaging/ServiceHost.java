package dev.ktrail.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Guest;
import dev.ktrail.testing.Kernel;

/** A guest with systemd, to install packages in. */
final class ServiceHost {
    private ServiceHost() {}

    static Guest boot(Kernel kernel) {
        Guest guest = Guest.fresh(kernel).cpus(1).systemd().boot();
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
        return guest;
    }

    static void assertOnlyTheRecorderRuns(Guest guest) {
        assertThat(guest.run("systemctl is-active ktrail ktrail-ship").lines())
                .as(() -> guest.run("journalctl -u ktrail").stdout())
                .containsExactly("active", "inactive");
        assertThat(guest.run("systemctl is-enabled ktrail ktrail-ship").lines()).containsExactly("enabled", "disabled");
    }

    static String property(Guest guest, String name) {
        return guest.sh("systemctl show -P " + name + " ktrail");
    }
}
