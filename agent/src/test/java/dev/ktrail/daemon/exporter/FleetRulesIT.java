package dev.ktrail.daemon.exporter;

import static org.assertj.core.api.Assertions.assertThat;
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
import org.junit.jupiter.api.Tag;

/** An operator's day: rules are written on one boot, and are to hold on the next, under systemd and Prometheus. */
@Tag("extended")
@Kernels(Kernel.V6_12)
class FleetRulesIT {
    private static final int PORT = 19977;
    private static final List<String> UNITS = List.of("io", "execs", "watch");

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
        assertThat(drafted.lines()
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
            assertThat(guest.run("ktrail hooks --config $SHARED/ktrail.yaml")
                            .ok()
                            .stdout())
                    .contains("vfs_mkdir")
                    .doesNotContain("UNEXPECTED", "matches nothing");
            Running recorder = record();
            restartAgents();
            act("modprobe dummy; insmod " + next + " replace=1; await test ! -e /sys/kernel/livepatch/kt_patch");
            await("ktrail_livepatch_replaced{patch=\"kt_patch\"}", 1);
            assertThat(recorder.stop().ok().stdout()).doesNotContain("UNEXPECTED");
            recorder = record();
            restartAgents();
            assertThat(
                            alerts(
                                    prometheus,
                                    "max_over_time(ALERTS{alertname=~\"Ktrail(Unexpected|Livepatch(Inactive)).*\"}[1h]) or max_over_time(ALERTS{alertstate=\"firing\"}[1h])"))
                    .isEmpty();

            try (Running _ = guest.start("exec agent bpftrace -e 'kprobe:vfs_mkdir { @ = count(); }'")) {
                awaitFiring(prometheus, "KtrailUnexpectedHook");
                act("rmmod kt_ops; insmod " + foreign);
                awaitFiring(prometheus, "KtrailUnexpectedHook", "KtrailMissingHook", "KtrailUnexpectedModule");
                assertThat(Scrape.metrics(guest, PORT).series())
                        .containsEntry("ktrail_unexpected_hooks", 1.0)
                        .containsEntry("ktrail_missing_hooks", 1.0)
                        .containsEntry("ktrail_unexpected_modules", 1.0);
                recorder.stop().ok();
            }
            examine(guest.fetch("rec"), foreign);
        }
    }

    private void examine(Path recording, Path foreign) {
        List<Map<String, Object>> events = Ktrail.json("timeline", recording);
        String file = guest.sh("modinfo -n dummy");
        assertThat(events)
                .filteredOn(event -> "module_loaded".equals(event.get("type")))
                .extracting("module", "taint", "signer", "file", "unexpected")
                .contains(
                        tuple("dummy", "", guest.sh("modinfo -F signer dummy"), file, false),
                        tuple("kt_brief", "OE", null, null, true));
        assertThat(events)
                .filteredOn(
                        event -> "module_loaded".equals(event.get("type")) && "kt_brief".equals(event.get("module")))
                .extracting("build_id")
                .containsExactly(Command.shell("readelf -n \"$1\" | sed -n 's/.*Build ID: //p'", foreign)
                        .run()
                        .ok()
                        .stdout()
                        .strip());
        assertThat(Ktrail.run("timeline", recording).ok().lines())
                .anyMatch(line -> line.contains("kt_patch replaced by kt_patch_next"))
                .anyMatch(line -> line.matches(".*! required  .*kt_ops.* is missing  by rmmod.*"));
        assertThat(Ktrail.run("hooks", recording, "--config", guest.shared().resolve("ktrail.yaml"))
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
        UNITS.forEach(this::awaitAttached);
        return guest;
    }

    private Running record() {
        Running recorder = guest.record("--config", guest.shared().resolve("ktrail.yaml"));
        await("ktrail_unexpected_modules", 0);
        return recorder;
    }

    private void restartAgents() {
        for (String unit : UNITS) {
            guest.sh("systemctl restart " + unit);
            awaitAttached(unit);
        }
        act("rmmod kt_ops; insmod $MODULES/kt_ops.ko; remove_kprobe audit; add_kprobe p audit vfs_rmdir");
        String now = guest.sh("date +%s");
        Await.until(
                "the model to catch up",
                () -> Scrape.metrics(guest, PORT).series().get("ktrail_model_lag_seconds") + Long.parseLong(now) + 5
                        < Long.parseLong(guest.sh("date +%s")));
        assertThat(await("ktrail_missing_hooks", 0).series())
                .containsEntry("ktrail_unexpected_hooks", 0.0)
                .containsEntry("ktrail_unexpected_hooks_added_total", 0.0)
                .containsEntry("ktrail_unexpected_modules_loaded_total", 0.0);
    }

    private void awaitAttached(String unit) {
        act("linked() { grep -qs '^link_type' /proc/$(systemctl show -P MainPID " + unit
                + ")/fdinfo/*; }; await linked");
    }

    private void awaitFiring(GuestPrometheus prometheus, String... names) {
        String firing = "ALERTS{alertstate=\"firing\"}";
        Await.until(String.join(", ", names), () -> alerts(prometheus, firing).containsAll(List.of(names)));
        assertThat(alerts(prometheus, firing)).containsExactlyInAnyOrder(names);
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
