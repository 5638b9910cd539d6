package dev.ktrail.inventory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;

/** One recording of a module that hides in each way, and of one that only comes and goes. */
@Kernels(value = Kernel.V6_12, portable = true)
@Tag("extended")
class HiddenModulesIT {
    private static final int PORT = 19978;
    private static final int LOOPS = 20;

    private Guest guest;

    /** In a guest of its own, since Linux 5.10 hooks a module that lands where a probed one was. */
    @GuestTest
    void eachWayOfHidingIsToldOnceAndALoopOfLoadingsNever(Kernel kernel) {
        try (Guest booted = Guest.fresh(kernel).boot()) {
            guest = booted;
            checkTimeline(recordHiding(kernel));
        }
    }

    private Path recordHiding(Kernel kernel) {
        Path hider = kernel.module("guest/inventory/kt_hide.c");
        Path brief = kernel.module("guest/inventory/kt_brief.c");
        guest.sh("insmod " + hider + " from=list");
        try (Running recorder = guest.record(
                "-o", "hidden", "--listen", PORT, "--reconcile-interval", "1s", "--verify-interval", "0")) {
            awaitHidden(1);
            hideFrom("nothing", 0);
            guest.sh(loop(brief));
            hideFrom("list", 1);
            hideFrom("nothing", 0);
            hideFrom("sysfs,tables", 1);
            hideFrom("nothing", 0);
            guest.sh("rmmod kt_hide; insmod " + hider + " from=list,sysfs");
            awaitHidden(1);
            Await.until(
                    "the hook of the second loading", () -> recorder.stdout().contains("+ kprobe"));
            assertThat(recorder.stop().ok().stdout()).contains("! module  kt_hide is hidden");
        }

        return guest.fetch("hidden");
    }

    private static void checkTimeline(Path recording) {
        List<Map<String, Object>> events =
                Ktrail.run("timeline", recording, "--format", "json").expect(3).json();
        assertThat(typesOf(events, "kt_hide"))
                .containsExactly(
                        "module_hidden",
                        "module_hidden",
                        "module_hidden",
                        "module_unloaded",
                        "module_loaded",
                        "module_hidden");
        assertThat(typesOf(events, "kt_brief")).contains("module_unloaded").doesNotContain("module_hidden");
        assertThat(events)
                .filteredOn(event -> "module_hidden".equals(event.get("type")))
                .hasSize(4);
        assertThat(events)
                .filteredOn(event -> List.of("hook_added", "hook_removed").contains(event.get("type")))
                .extracting("type", "function", "owner")
                .containsExactly(
                        tuple("hook_removed", "vfs_mknod", "kt_hide"), tuple("hook_added", "vfs_mknod", "kt_hide"));
        Object firstHidden = events.stream()
                .filter(event -> "module_hidden".equals(event.get("type")))
                .findFirst()
                .orElseThrow()
                .get("time");
        assertThat(Ktrail.run("hooks", recording, "--at", firstHidden, "--function", "vfs_mknod", "--format", "json")
                        .ok()
                        .json("hook"))
                .extracting("owner")
                .containsExactly("kt_hide");
    }

    private static List<Object> typesOf(List<Map<String, Object>> events, String module) {
        return events.stream()
                .filter(event -> module.equals(event.get("module")))
                .map(event -> event.get("type"))
                .filter(type -> type.toString().startsWith("module_"))
                .toList();
    }

    private void hideFrom(String ways, int hidden) {
        guest.sh("echo " + ways + " > /proc/kt_hide");
        awaitHidden(hidden);
    }

    private void awaitHidden(int count) {
        Scrape.await(() -> Scrape.metrics(guest, PORT), "ktrail_hidden_modules", count);
    }

    /** A bad parameter fails before {@code module_load}, and an init function after it. */
    private static String loop(Path brief) {
        return """
            for _ in $(seq %d); do
              insmod %2$s; rmmod kt_brief
              if insmod %2$s error=none || insmod %2$s error=5; then exit 1; fi 2> /dev/null
            done
            """.formatted(LOOPS, brief);
    }
}
