package dev.ktrail.daemon.exporter;

import static dev.ktrail.daemon.exporter.DashboardIT.matches;
import static dev.ktrail.daemon.exporter.DashboardIT.read;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;

/** Only a kernel that can be hooked gives every metric, so the dashboard and the page are checked here too. */
@Kernels(Kernel.V6_12)
@Tag("extended")
class MetricsGuestIT {
    private static final int PORT = 19977;
    private static final String KPROBES = "ktrail_hooks{mechanism=\"kprobe\"}";
    private static final String PATCH = "ktrail_livepatch_enabled{patch=\"kt_patch\"}";

    /** The probes are given by address, which must not reach a label. */
    private static final String START = """
            address=0x$(grep -m1 ' T vfs_rmdir$' /proc/kallsyms | cut -d' ' -f1)
            cat > ktrail.yaml <<END
            store: rec
            listen: %d
            quiet: true
            reconcile_interval: 1s
            verify_interval: 15s
            probes: [kprobe:$address, kretprobe:$address]
            expected_hooks: [{mechanism: livepatch, owner: kt_patch, required: true}]
            expected_modules: [{signer: "*"}]
            END
            exec ktrail record --config ktrail.yaml
            """.formatted(PORT);

    private Guest guest;

    @GuestTest
    void metricsFollowTheKernelAndAnswerEveryQueryOfTheDashboard(Guest booted) throws IOException {
        guest = booted;
        Path patch = guest.kernel().module("guest/hooks/modules/kt_patch.c");
        try (Running recorder = guest.start(START).awaitRecording();
                GuestPrometheus prometheus = new GuestPrometheus(guest, PORT)) {
            assertThat(await(KPROBES, 1).series())
                    .containsEntry("ktrail_unexpected_hooks", 0.0)
                    .containsEntry("ktrail_ftrace_enabled", 1.0)
                    .containsEntry("ktrail_missing_hooks", 1.0)
                    .doesNotContainKey(PATCH);
            await("ktrail_unexpected_modules", 0);
            followsAKprobe();
            try {
                act("insmod " + patch + "; await patch_settled kt_patch");
                assertThat(await(PATCH, 1).series()).containsEntry("ktrail_unexpected_hooks", 1.0);
                await("ktrail_hooks{mechanism=\"livepatch\"}", 1);
                await("ktrail_missing_hooks", 0);
                await("ktrail_unexpected_modules", 1);
                await("ktrail_unexpected_modules_loaded_total", 1);
                checkDashboard(prometheus);
                checkNames(scrape().linted());
            } finally {
                act("remove_kprobe one; disable_patch kt_patch; unload_module kt_patch");
            }
            await(PATCH, 0);
            await("ktrail_unexpected_hooks", 0);

            guest.sh("echo 0 > /proc/sys/kernel/ftrace_enabled");
            await("ktrail_ftrace_enabled", 0);
            guest.sh("echo 1 > /proc/sys/kernel/ftrace_enabled");
            assertThat(await("ktrail_ftrace_enabled", 1).series()).containsEntry("ktrail_unexplained_text_bytes", 0.0);
            recorder.stop().ok();
        }
    }

    private void followsAKprobe() {
        String added = "ktrail_hook_changes_total{change=\"added\",mechanism=\"kprobe\"}";
        String pokes = "ktrail_text_pokes_total{kind=\"kprobe_ftrace\"}";
        Map<String, Double> before = scrape().series();
        act("add_kprobe p one vfs_mkdir");
        await("ktrail_unexpected_hooks_added_total", 1);
        Map<String, Double> after = await(KPROBES, 2).series();
        assertThat(after).containsEntry(pokes, before.get(pokes) + 1).containsEntry("ktrail_unexpected_hooks", 1.0);
        assertThat(after.get(added)).isGreaterThan(before.get(added));
    }

    private void checkDashboard(GuestPrometheus prometheus) throws IOException {
        List<String> queries = DashboardIT.queries();
        assertThat(queries).hasSizeGreaterThan(20);
        queries.add("ALERTS{alertname=\"KtrailUnexpectedHook\", alertstate=\"firing\"}");
        Await.until("every query to give a number", () -> {
            // A rate needs calls between two scrapes.
            guest.sh("mkdir called; rmdir called");
            prometheus.query(queries).forEach((query, series) -> {
                if (series.isEmpty() || series.toString().contains("NaN")) {
                    throw new IllegalStateException(query + " gave " + series);
                }
            });
            return true;
        });
    }

    /** The page lists exactly what is served, the rules ask for nothing else, and no label gives an address away. */
    private static void checkNames(Scrape scrape) throws IOException {
        List<String> served = matches("(?<=# TYPE )\\w+", scrape.text());
        assertThat(matches("(?<=\\| `)(ktrail|process|jvm)_\\w+", read("docs/metrics.md")))
                .containsExactlyInAnyOrderElementsOf(served);
        assertThat(matches("ktrail_(?!ship_)\\w+", read("agent/packaging/alerts.yaml")))
                .isSubsetOf(served);
        assertThat(scrape.text())
                .doesNotContain("ffff")
                .contains("ktrail_probe_hits_total{probe=\"kprobe:vfs_rmdir")
                .contains("ktrail_probe_latency_seconds_count{probe=\"kretprobe:vfs_rmdir\"}");
    }

    private void act(String script) {
        guest.sh("OUT=/scratch; source " + Programs.resource("guest/hooks/actions.sh") + "\n" + script);
    }

    private Scrape scrape() {
        return Scrape.metrics(guest, PORT);
    }

    private Scrape await(String series, double value) {
        return Scrape.await(this::scrape, series, value);
    }
}
