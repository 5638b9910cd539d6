package dev.ktrail.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Pattern;

/** The rig itself: if these fail, so will every other guest test. */
@Kernels(value = Kernel.V6_12, portable = true)
class GuestIT {
    @GuestTest
    void runsTheKernelAskedFor(Guest guest) {
        assertThat(guest.sh("uname -r")).matches(Pattern.quote(guest.kernel().name()) + "(\\..*)?");
    }

    @GuestTest
    void reportsStatusOutputAndSignals(Guest guest) {
        assertThat(guest.run("echo out; echo err >&2; (exit 7); echo unreached"))
                .extracting("status", "stdout", "stderr")
                .containsExactly(7, "out\n", "err\n");
        try (Running sleeper = guest.start("echo ready >&2; exec sleep 600")) {
            sleeper.awaitStderr("ready");
            sleeper.signal("STOP");
            assertThat(sleeper.isAlive()).isTrue();
            sleeper.signal("CONT");
            assertThat(sleeper.stop("INT").status()).isEqualTo(128 + 2);
        }
    }

    @GuestTest
    void loadsModulesAndHandsFilesOut(Guest guest) {
        guest.insmod("testing/rig_hello.c", "answer=42");
        guest.sh("cat /sys/module/rig_hello/parameters/answer > answer; rmmod rig_hello; modprobe dummy; rmmod dummy");
        assertThat(guest.fetch("answer")).hasContent("42");
        assertThat(guest.reset()).isTrue();
    }
}
