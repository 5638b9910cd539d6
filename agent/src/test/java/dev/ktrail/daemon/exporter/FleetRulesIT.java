package dev.ktrail.daemon.exporter;

import static org.assertj.core.api.Assertions.tuple;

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
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.SoftAssertions;
import org.assertj.core.api.junit.jupiter.InjectSoftAssertions;
import org.assertj.core.api.junit.jupiter.SoftAssertionsExtension;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/** An operator's day: rules are written on one boot, and are to hold on the next, under systemd and Prometheus. */
@Tag("extended")
@Kernels(Kernel.V6_12)
@ExtendWith(SoftAssertionsExtension.class)
class FleetRulesIT {
    private static final int PORT = 19977;

    /** Whatever has fired, and the replaced patch's alert even if it was only pending: it takes five minutes to fire. */
    private static final String EVER_RAISED =
            "max_over_time(ALERTS{alertstate=\"firing\"}[1h])" + " or max_over_time(ALERTS{patch=\"kt_patch\"}[1h])";

    /** Each agent's unit, and the command that tells whether it has attached. bpftrace holds its kprobe with no link. */
    private static final Map<String, String> UNITS = Map.of(
            "io", "has_links 8",
            "execs", "has_links 2",
            "watch", "grep -q vfs_mkdir $KPROBES");

    /** Each of the day's faults is told, since another run takes many minutes. */
    @InjectSoftAssertions
    private SoftAssertions softly;

    private Guest guest;
    private Path modules;

    @GuestTest
    void rulesOutlastRestartsAndAlertOnStrangersAndLosses(Kernel kernel) throws IOException {
        TestAgents.loader();
        Path next =
                kernel.module("guest/hooks/modules/kt_patch_next.c", "-I" + Programs.resource("guest/hooks/modules"));
        Path foreign = kernel.module("guest/inventory/kt_brief.c");
        String drafted;
        try (Guest _ = boot(kernel)) {
            drafted = guest.sh("ktrail hooks --as-rules");
        }
        softly.assertThat(drafted.lines()
                        .filter(line -> line.startsWith("  - "))
                        .map(line -> line.replaceFirst("  - \\{([^,}]*).*", "$1")))
                .as(drafted)
                .containsExactlyInAnyOrder(
                        "unit: io.service",
                        "unit: execs.service",
                        "unit: watch.service",
                        "owner: kt_ops",
                        "program: guard",
                        "event: audit",
                        "mechanism: livepatch",
                        "in_tree: true",
                        "name: kt_ops",
                        "name: kt_patch");
        String rules =
                drafted.replaceAll("(owner: kt_ops.*)}", "$1, required: true}").replace("kt_patch}", "\"kt_patch*\"}");

        try (Guest _ = boot(kernel);
                GuestPrometheus prometheus = new GuestPrometheus(guest, PORT)) {
            Files.writeString(
                    guest.shared().resolve("ktrail.yaml"),
                    "store: /scratch/rec\nlisten: " + PORT + "\nverify_interval: 0\n" + rules);
            softly.assertThat(guest.run("ktrail hooks --config $SHARED/ktrail.yaml")
                            .ok()
                            .stdout())
                    .contains("vfs_mkdir")
                    .doesNotContain("UNEXPECTED", "matches nothing");
            Running recorder = record();
            restartAgents(recorder);
            awaitSeries(prometheus, "ktrail_livepatch_enabled{patch=\"kt_patch\"} == 1");
            act("modprobe dummy; insmod " + next + " replace=1; await test ! -e /sys/kernel/livepatch/kt_patch");
            await("ktrail_livepatch_replaced{patch=\"kt_patch\"}", 1);
            awaitSeries(prometheus, "ktrail_livepatch_enabled{patch=\"kt_patch\"} == 0");
            softly.assertThat(recorder.stop().ok().stdout()).doesNotContain("UNEXPECTED");
            recorder = record();
            restartAgents(recorder);
            softly.assertThat(alerts(prometheus, EVER_RAISED)).isEmpty();

            try (Running _ = guest.start("exec agent bpftrace -e 'kprobe:vfs_mkdir { @ = count(); }'")) {
                awaitFiring(prometheus, "KtrailUnexpectedHook");
                act("rmmod kt_ops; insmod " + foreign);
                awaitFiring(prometheus, "KtrailUnexpectedHook", "KtrailMissingHook", "KtrailUnexpectedModule");
                softly.assertThat(Scrape.metrics(guest, PORT).series())
                        .containsEntry("ktrail_unexpected_hooks", 1.0)
                        .containsEntry("ktrail_missing_hooks", 1.0)
                        .containsEntry("ktrail_unexpected_modules", 1.0);
                recorder.stop().ok();
            }
            examine(guest.fetch("rec"), foreign);
        }
    }

    private static String buildId(Path module) {
        return Command.shell("readelf -n \"$1\" | sed -n 's/.*Build ID: //p'", module)
                .run()
                .ok()
                .stdout()
                .strip();
    }

    private void examine(Path recording, Path foreign) {
        List<Map<String, Object>> events = Ktrail.json("timeline", recording);
        String file = guest.sh("modinfo -n dummy");
        String signer = guest.sh("modinfo -F signer dummy");
        guest.sh("xz -dc " + file + " > $SHARED/dummy.ko");
        softly.assertThat(signer).isNotEmpty();
        softly.assertThat(events)
                .filteredOn(event -> "module_loaded".equals(event.get("type")))
                .extracting("module", "taint", "build_id", "signer", "file", "unexpected")
                .contains(
                        tuple(
                                "dummy",
                                guest.sh("cat /sys/module/dummy/taint"),
                                buildId(guest.shared().resolve("dummy.ko")),
                                signer,
                                file,
                                false),
                        tuple(
                                "kt_brief",
                                guest.sh("cat /sys/module/kt_brief/taint"),
                                buildId(foreign),
                                null,
                                null,
                                true));
        softly.assertThat(Ktrail.run("timeline", recording).ok().lines())
                .anyMatch(line -> line.contains("kt_patch replaced by kt_patch_next"))
                .anyMatch(line -> line.matches(".*! required  .*kt_ops.* is missing  by rmmod.*"));
        softly.assertThat(Ktrail.run(
                                "hooks", recording, "--config", guest.shared().resolve("ktrail.yaml"))
                        .expect(3)
                        .lines())
                .anyMatch(line -> line.startsWith("vfs_mkdir") && line.endsWith("UNEXPECTED"))
                .anyMatch(line -> line.startsWith("module kt_brief") && line.endsWith("UNEXPECTED"))
                .anyMatch(line -> line.contains("kt_ops") && line.endsWith("MISSING"));
    }

    private Guest boot(Kernel kernel) {
        Path patch = kernel.module("guest/hooks/modules/kt_patch.c");
        guest = Guest.fresh(kernel).cpus(1).systemd().boot();
        modules = TestAgents.install(guest);
        act("""
            run() { systemd-run -q -p WorkingDirectory=/scratch --unit "$@"; }
            run io "$(command -v agent)" vfsstat-libbpf 3600
            run execs "$(command -v agent)" execsnoop-libbpf
            run watch "$(command -v agent)" bpftrace -e 'kprobe:vfs_mkdir { @ = count(); }'
            insmod "$MODULES/kt_ops.ko"
            "$MODULES/kt_attach" --pin /sys/fs/bpf/guard guard fentry vfs_rename
            add_kprobe p audit vfs_rmdir
            insmod %s
            await patch_settled kt_patch
            """.formatted(patch));
        UNITS.keySet().forEach(this::awaitAttached);
        return guest;
    }

    private Running record() {
        // Prometheus and the test's polling share its one emulated CPU.
        Running recorder = guest.start("exec nice -n -15 ktrail record --config $SHARED/ktrail.yaml")
                .awaitRecording();
        await("ktrail_unexpected_modules", 0);
        return recorder;
    }

    private void restartAgents(Running recorder) {
        for (String unit : UNITS.keySet()) {
            guest.sh("systemctl restart " + unit);
            awaitAttached(unit);
        }
        for (String step : List.of(
                "remove_kprobe audit; rmmod kt_ops", "add_kprobe p audit vfs_rmdir", "insmod $MODULES/kt_ops.ko")) {
            awaitReading();
            act(step);
        }
        awaitReading();
        softly.assertThat(await("ktrail_missing_hooks", 0).series())
                .as(recorder::stdout)
                .containsEntry("ktrail_unexpected_hooks", 0.0)
                .containsEntry("ktrail_unexpected_hooks_added_total", 0.0)
                .containsEntry("ktrail_unexpected_modules_loaded_total", 0.0);
    }

    /**
     * A hook that no reading names within 15 s is unexpected, and under emulation a reading takes seconds. So each change
     * waits until the recorder has taken in those before it.
     */
    private void awaitReading() {
        long since = Long.parseLong(guest.sh("date +%s"));
        Await.until("the model to catch up", () -> {
            long now = Long.parseLong(guest.sh("sleep 3; date +%s"));
            Map<String, Double> series = Scrape.metrics(guest, PORT).series();
            return series.get("ktrail_worker_up{worker=\"inventory\"}") == 1
                    && now - series.get("ktrail_model_lag_seconds") > since + 2;
        });
    }

    private void awaitAttached(String unit) {
        act("""
            pid=$(systemctl show -P MainPID %s)
            has_links() { (($(grep -ls '^link_type' /proc/$pid/fdinfo/* | wc -l) >= $1)); }
            await %s
            """.formatted(unit, UNITS.get(unit)));
    }

    private static void awaitSeries(GuestPrometheus prometheus, String query) {
        Await.until(query, () -> !alerts(prometheus, query).isEmpty());
    }

    private void awaitFiring(GuestPrometheus prometheus, String... names) {
        String firing = "ALERTS{alertstate=\"firing\"}";
        Await.until(String.join(", ", names), () -> alerts(prometheus, firing).containsAll(List.of(names)));
        softly.assertThat(alerts(prometheus, firing)).containsExactlyInAnyOrder(names);
    }

    private static List<String> alerts(GuestPrometheus prometheus, String query) {
        return prometheus.query(List.of(query)).get(query).stream()
                .map(series -> (String) Json.map(series.get("metric")).get("alertname"))
                .toList();
    }

    private void act(String script) {
        guest.sh("OUT=/scratch; MODULES=" + modules + "; source " + Programs.resource("guest/hooks/actions.sh") + "\n"
                + script);
    }

    private Scrape await(String series, double value) {
        return Scrape.await(() -> Scrape.metrics(guest, PORT), series, value);
    }
}
