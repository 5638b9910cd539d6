package dev.ktrail.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Result;

/** The part of {@link ServiceIT} that runs ktrail-ship.service on the recording that it has made. */
final class ShipperUnit {
    private ShipperUnit() {}

    static void run(Guest guest) {
        withTheFirstReleasesSettings(guest);
        toAFile(guest);
    }

    /** There is no broker here: this shows that the shipper starts, reads the recording and has metrics. */
    private static void withTheFirstReleasesSettings(Guest guest) {
        guest.sh("""
                printf 'KAFKA=127.0.0.1:9092\\nTOPIC=ktrail\\nSHIP_OPTIONS=\\n' > /etc/ktrail/ship.env
                systemctl start ktrail-ship
                """);
        awaitMetric(guest, 9978, "ktrail_ship_lag_seconds [1-9].*");
        guest.sh("systemctl stop ktrail-ship");
    }

    private static void toAFile(Guest guest) {
        guest.sh("""
                printf 'TO=file:%s\\nTOPIC=ktrail\\nSHIP_OPTIONS=--listen 127.0.0.1:9979 --host "db 1"\\n' \\
                  /var/log/ktrail-ship/events.json > /etc/ktrail/ship.env
                systemctl start ktrail-ship
                """);
        awaitMetric(guest, 9979, "ktrail_ship_messages_total [1-9].*");
        guest.sh("systemctl stop ktrail-ship");
        assertThat(Json.object(guest.sh("head -n 1 /var/log/ktrail-ship/events.json")))
                .containsEntry("host", "db 1");
    }

    private static void awaitMetric(Guest guest, int port, String pattern) {
        Await.until(pattern, () -> {
            Result state = guest.run("sleep 4; systemctl is-active ktrail-ship || journalctl -u ktrail-ship");
            assertThat(state.stdout()).isEqualTo("active\n");
            return guest.run("busybox wget -qO- http://127.0.0.1:" + port + "/metrics").lines().stream()
                    .anyMatch(line -> line.matches(pattern));
        });
    }
}
