package dev.ktrail.testing;

import static org.assertj.core.api.Assertions.assertThat;

/** The rig itself: if these fail, so will every other guest test. */
class GuestIT {
    @GuestTest
    void runsTheKernelAskedFor(Guest guest) {
        String expected = switch (guest.kernel()) {
            case V5_10 -> "Debian 5.10.";
            case V6_1 -> "Debian 6.1.";
            case V6_12 -> "Debian 6.12.";
            case V6_1_176 -> "Debian 6.1.176-";
            case V7_3 -> "Debian 7.3.";
        };
        assertThat(guest.sh("uname -v")).contains(expected);
    }

    @GuestTest(Kernel.V6_12)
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

    @GuestTest({Kernel.V6_1, Kernel.V6_12})
    void loadsModulesAndHandsFilesOut(Guest guest) {
        guest.insmod("testing/rig_hello.c", "answer=42");
        guest.sh("cat /sys/module/rig_hello/parameters/answer > answer; rmmod rig_hello; modprobe dummy; rmmod dummy");
        assertThat(guest.fetch("answer")).hasContent("42");
        assertThat(guest.reset()).isTrue();
    }
}
