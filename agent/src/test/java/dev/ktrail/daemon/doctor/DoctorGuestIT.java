package dev.ktrail.daemon.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.model.hooks.TestAgents;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Running;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;

/** Obstacles that are kernel settings. Lockdown cannot be undone, so this takes a boot of its own. */
@Tag("extended")
@Kernels(value = Kernel.V6_12, portable = true)
class DoctorGuestIT {
    private static final String DOCTOR = "ktrail doctor --format json";

    @GuestTest
    void provesEveryFeatureThenNamesEachSettingThatTakesOneAway(Kernel kernel) {
        try (Guest guest = Guest.fresh(kernel).cpus(1).boot()) {
            guest.sh("mountpoint -q /sys/kernel/security || mount -t securityfs none /sys/kernel/security");
            new Report(guest.run(DOCTOR))
                    .exits(0)
                    .passes("text_poke", "ksymbol", "bpf_event", "kallsyms", "kcore", "tracefs", "btf", "hook_tables")
                    .passes("lost_count")
                    .passes("kprobe", "uprobe", "tracepoint", "lockdown", "kptr_restrict", "perf_event_paranoid");

            guest.sh("echo 3 > /proc/sys/kernel/perf_event_paranoid; echo 2 > /proc/sys/kernel/kptr_restrict");
            new Report(guest.run("setpriv --bounding-set=-sys_admin --inh-caps=-sys_admin " + DOCTOR + " --passive"))
                    .exits(1)
                    .has("perf_event_paranoid", "failed", "is 3", "CAP_SYS_ADMIN", "set the sysctl to 2")
                    .has("kptr_restrict", "limited", "kernel.kptr_restrict=1")
                    .has("kallsyms", "limited", "hides its addresses");

            guest.sh("echo 0 > /proc/sys/kernel/kptr_restrict; echo confidentiality > /sys/kernel/security/lockdown");
            new Report(guest.run(DOCTOR))
                    .exits(0)
                    .has("lockdown", "limited", "confidentiality", "lockdown=integrity")
                    .has("kprobe", "limited", "lockdown")
                    .has("kcore", "limited", "lockdown")
                    .passes("text_poke");
        }
    }

    @GuestTest
    void underConfidentialityTheRecorderBlamesLockdownAndAsksOnce(Kernel kernel) {
        try (Guest guest =
                Guest.fresh(kernel).cpus(1).lockdown("confidentiality").boot()) {
            Path tools = TestAgents.loader();
            Running recorder = guest.record("-o", "rec", "--reconcile-interval", "1s", "--verify-interval", "1s");
            guest.sh("modprobe dummy; sysctl -q kernel.sched_schedstats=1");
            recorder.awaitStdout("+ module  dummy");
            try (Running _ = guest.start("exec " + tools.resolve("kt_attach") + " renames fentry vfs_rename")) {
                recorder.awaitStdout("+ bpf  vfs_rename");
            }
            Result recorded = recorder.stop().ok();
            assertThat(recorded.stderr())
                    .contains("tracefs is unavailable: the kernel's confidentiality lockdown", "kcore is unavailable")
                    .doesNotContain("mount -t");
            assertThat(recorded.stdout()).contains("~ switch");
            assertThat(guest.sh("dmesg | sed -n 's/.*Lockdown: ktrail[^:]*: //p'")
                            .lines())
                    .isNotEmpty()
                    .doesNotHaveDuplicates();
        }
    }
}
