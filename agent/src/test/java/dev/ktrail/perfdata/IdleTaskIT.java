package dev.ktrail.perfdata;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import java.util.List;
import org.junit.jupiter.api.Tag;

@Tag("extended")
@Kernels(Kernel.V6_12)
class IdleTaskIT {
    private static final String PERF = "perf record -qNB --no-bpf-event -a -e cpu-clock -F 200 -o %s -- sleep 1";

    @GuestTest
    void pidZeroHasPerfsNameExceptInAPidNamespace(Guest guest) {
        guest.sh(PERF.formatted("idle.perf"));
        guest.sh("unshare --pid --fork --mount-proc " + PERF.formatted("inside.perf"));
        guest.sh("ktrail record -o idle.rec --verify-interval 0 --duration 1s -e tracepoint:sched:sched_switch");
        List<String> perfs = guest.sh("perf script -i idle.perf -F comm,tid | awk '$NF == 0 { print $1 }'")
                .lines()
                .toList();

        assertThat(names(guest, "idle.perf")).isNotEmpty().isEqualTo(perfs);
        assertThat(names(guest, "idle.rec")).containsOnly(perfs.getFirst());
        assertThat(names(guest, "inside.perf")).containsOnlyNulls();
    }

    private static List<Object> names(Guest guest, String recording) {
        return Ktrail.run("decode", guest.fetch(recording), "--pid", 0, "--format", "json").ok().json("sample").stream()
                .map(hit -> hit.get("comm"))
                .toList();
    }
}
