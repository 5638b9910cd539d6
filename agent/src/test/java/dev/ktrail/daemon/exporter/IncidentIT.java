package dev.ktrail.daemon.exporter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.model.hooks.TestAgents;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import dev.ktrail.testing.Transcript;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;

/** Plays the incident of docs/incident.md, and types that page's commands. It leaves what they gave in target/incident. */
@Tag("extended")
@Kernels(Kernel.V6_12)
class IncidentIT {
    private static final int PORT = 9977;
    private static final String FIRING = "ALERTS{alertstate=\"firing\"}";

    @GuestTest
    void theManualLeadsFromTheAlertToTheCulprit(Kernel kernel) throws IOException {
        TestAgents.loader();
        String host = "OUT=/scratch MODULES="
                + Guest.quote(kernel.module("guest/hooks/modules/kt_patch.c").getParent()) + "; source "
                + Guest.quote(Programs.resource("incident/host.sh")) + "; ";
        Path preload = Programs.compileC("incident/no_baseline.c", "-shared", "-fPIC");
        try (Guest guest = Guest.fresh(kernel).cpus(1).systemd().boot();
                GuestPrometheus prometheus = new GuestPrometheus(guest, PORT)) {
            guest.sh(host + "configure; before_the_recorder");
            Running recorder = guest.start("LD_PRELOAD=" + Guest.quote(preload)
                            + " exec /usr/lib/ktrail/bin/ktrail record --config /etc/ktrail/ktrail.yaml")
                    .awaitRecording();
            Await.until(
                    "the first check",
                    () -> Scrape.metrics(guest, PORT).series().containsKey("ktrail_verified_bytes{region=\"text\"}"));
            guest.sh(host + "routine");
            recorder.awaitStdout("dummy");
            assertThat(firing(prometheus)).isEmpty();

            guest.sh(host + "incident");
            Await.until("the alert", () -> firing(prometheus).contains("KtrailUnexpectedHookCameAndWent"));
            recorder.awaitStdout("- kprobe");
            String typed = type(guest);

            assertThat(typed)
                    .containsPattern(
                            "\\+ kprobe .*version_proc_show.* by bpftrace\\[\\d+] in nightly-debug.service .*UNEXPECTED")
                    .contains("/usr/bin/bpftrace\",\"uid\":0", "livepatch kt_patch: enabled", "0 bytes unexplained");
            assertThat(guest.sh("cat incident.html")).contains("nightly-debug.service");
        }
    }

    private static String type(Guest guest) throws IOException {
        StringBuilder typed = new StringBuilder();
        for (Transcript shown : Transcript.of("docs/incident.md")) {
            typed.append("$ %s\n%s\n"
                    .formatted(
                            shown.command(),
                            guest.sh("set -o pipefail; export TZ=UTC USER=root; sudo() { \"$@\"; }; "
                                    + shown.command())));
        }
        Path kept = Ktrail.root().resolve("agent/target/incident");
        Command.shell("rm -rf \"$2\"; mkdir \"$2\"; cp -r \"$1\" \"$2\"", guest.fetch("incident"), kept)
                .run()
                .ok();
        Files.writeString(kept.resolve("typed.txt"), typed);
        return typed.toString();
    }

    private static List<Object> firing(GuestPrometheus prometheus) {
        return prometheus.query(List.of(FIRING)).get(FIRING).stream()
                .map(series -> Json.map(series.get("metric")).get("alertname"))
                .toList();
    }
}
