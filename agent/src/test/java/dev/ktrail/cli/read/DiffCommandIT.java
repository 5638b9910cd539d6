package dev.ktrail.cli.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Running;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class DiffCommandIT {
    private static final Path EXAMPLE = Ktrail.root().resolve("examples/format-1");

    /** The example's actions end with the loading of a livepatch. */
    @Test
    @Tag("slow")
    void theStatusTellsADifferenceFromNoneAndFromNotKnowing() {
        assertThat(Ktrail.run("diff", EXAMPLE + "@2026-12-25T07:25:51Z", EXAMPLE, "--format", "json")
                        .expect(3)
                        .json("difference"))
                .extracting("what", "change")
                .contains(tuple("module", "added"), tuple("livepatch", "added"), tuple("hook", "added"));
        assertThat(Ktrail.run("diff", EXAMPLE, EXAMPLE).ok().stdout())
                .startsWith("no differences in what could be compared");
        Result outside = Ktrail.run("diff", EXAMPLE, EXAMPLE + "@2001-01-01").expect(1);
        assertThat(outside.stdout()).startsWith("not compared: ").doesNotContain("removed");
        assertThat(outside.stderr()).contains("cannot tell whether A and B differ");
    }

    @GuestTest
    @Tag("extended")
    @Kernels(value = Kernel.V6_12, portable = true)
    void aRecordingAgainstTheRunningKernelShowsAnotherBuildOfAModule(Guest guest) {
        Path module = guest.kernel().module("guest/agents/kt_kprobe.c");
        guest.sh("insmod " + Guest.quote(module) + " function=vfs_mknod");
        try (Running recorder = guest.record("-o", "diff.rec", "--verify-interval", "0", "-e", "kprobe:vfs_rmdir")) {
            assertThat(guest.sh("ktrail diff diff.rec live")).startsWith("no differences");
            recorder.stop().ok();
        }
        // The build id's note is a header of 16 bytes, and then the id.
        guest.sh("""
                rmmod kt_kprobe
                objcopy --dump-section .note.gnu.build-id=note %s rebuilt.ko
                printf 12345678901234567890 | dd of=note bs=1 seek=16 conv=notrunc status=none
                objcopy --update-section .note.gnu.build-id=note rebuilt.ko
                insmod rebuilt.ko function=vfs_mknod on_return=1
                """.formatted(Guest.quote(module)));
        List<Map<String, Object>> differences =
                guest.run("ktrail diff diff.rec live --format json").expect(3).json("difference");
        guest.sh("rmmod kt_kprobe");

        assertThat(differences)
                .filteredOn(line -> !"vfs_rmdir".equals(line.get("function")))
                .map(line -> tuple(line.get("what"), line.get("change"), line.get("module"), line.get("function")))
                .containsExactly(
                        tuple("module", "changed", "kt_kprobe", null), tuple("hook", "changed", null, "vfs_mknod"));
        assertThat(Json.map(differences.getFirst().get("b")))
                .containsEntry("build_id", "3132333435363738393031323334353637383930");
    }
}
