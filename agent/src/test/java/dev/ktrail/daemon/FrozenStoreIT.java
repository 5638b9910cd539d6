package dev.ktrail.daemon;

import static dev.ktrail.daemon.Workloads.hits;
import static dev.ktrail.daemon.Workloads.hotProbe;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import java.nio.file.Path;

/** The store is on an ext4 that is frozen, so that every write to it, and every fault on its pages, hangs. */
@Kernels(Kernel.V6_12)
class FrozenStoreIT {
    private static final int PORT = 19975;
    private static final String ADDRESS = "127.0.0.1:" + PORT;

    private Guest guest;

    @GuestTest
    void allButTheStoreGoesOnAndItCatchesUp(Guest booted) {
        guest = booted;
        guest.sh("""
                modprobe -a loop ext4; truncate -s 256M disk; mkfs.ext4 -q disk
                mkdir mounted; mount -o loop disk mounted
                """);
        try {
            freezeTwice();
        } finally {
            guest.run("set +e; fsfreeze -u mounted; umount -l mounted");
        }
    }

    private void freezeTwice() {
        Running recorder =
                guest.record("-o", "mounted/rec", "--listen", ADDRESS, "-e", hotProbe(), "--verify-interval", 0);
        guest.sh("fsfreeze -f mounted");
        recorder.awaitStderr("the store worker is stalled");
        assertThat(get("/readyz")).contains("the store worker is stalled").endsWith("503");

        act("add_kprobe p frozen vfs_mkdir; " + hits() + " calls 50");
        recorder.awaitStdout("+ kprobe  vfs_mkdir");
        Scrape frozen = Scrape.await(this::scrape, "ktrail_hooks{mechanism=\"kprobe\"}", 1);
        assertThat(frozen.series())
                .containsEntry("ktrail_store_up", 0.0)
                .containsEntry("ktrail_worker_up{worker=\"store\"}", 0.0)
                .containsEntry("ktrail_capture_up", 1.0);
        // A thread that had faulted on the store's pages would hold up the next collection, and with it all threads.
        double collections = collections();
        Await.until("a garbage collection", () -> collections() > collections);

        guest.sh("fsfreeze -u mounted");
        Await.until("readiness", () -> get("/readyz").endsWith("200"));
        act("remove_kprobe frozen");
        recorder.awaitStdout("- kprobe  vfs_mkdir");

        guest.sh("fsfreeze -f mounted");
        recorder.signal("TERM");
        recorder.awaitStderr("stopped before all was written");
        assertThat(guest.sh("cat /sys/kernel/debug/kprobes/list")).isEmpty();
        guest.sh("fsfreeze -u mounted");
        recorder.await().expect(1);

        Path recording = guest.fetch("mounted/rec");
        assertThat(Ktrail.json("info", recording).getFirst())
                .containsEntry("samples", 50L)
                .containsEntry("lost", 0L);
        assertThat(Ktrail.run("timeline", recording).ok().stdout()).contains("+ kprobe  vfs_mkdir");
    }

    private double collections() {
        return scrape().series().entrySet().stream()
                .filter(series -> series.getKey().startsWith("jvm_gc_collections_total"))
                .mapToDouble(series -> series.getValue())
                .sum();
    }

    private void act(String script) {
        guest.sh("OUT=/scratch; source " + Programs.resource("guest/hooks/actions.sh") + "\n" + script);
    }

    private Scrape scrape() {
        return Scrape.metrics(guest, PORT);
    }

    /** The body, and then the status. */
    private String get(String path) {
        return guest.sh("curl -sS -w '%{http_code}' " + ADDRESS + path);
    }
}
