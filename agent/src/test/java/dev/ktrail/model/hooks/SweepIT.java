package dev.ktrail.model.hooks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;

/** Debian's modules, every tracepoint and real agents, under integrity lockdown. The steps are in sweep.sh. */
@Tag("extended")
@Kernels(value = Kernel.V7_3, portable = true)
class SweepIT {
    private static final Map<Kernel, List<Map<String, Object>>> TIMELINES = new HashMap<>();

    private static List<Map<String, Object>> timeline(Kernel kernel) {
        return TIMELINES.computeIfAbsent(
                kernel, _ -> Ktrail.json("timeline", Scenario.ofSweep(kernel).recording(), "--raw"));
    }

    @GuestTest
    void everyPokeHasAKindAndNothingIsAnAlarm(Kernel kernel) throws IOException {
        Scenario sweep = Scenario.ofSweep(kernel);
        assertThat(Scenario.ofType(timeline(kernel), "module_loaded")).hasSizeGreaterThan(50);
        assertThat(Scenario.ofType(timeline(kernel), "switch"))
                .filteredOn(flip -> (Long) flip.get("tracepoint_count") > 300)
                .isNotEmpty();
        assertThat(timeline(kernel)).extracting("type").doesNotContain("unclassified", "text_mismatch", "gap");
        assertThat(sweep.file("live").lines()).noneMatch(line -> line.contains("  ! "));
        assertThat(Json.lines(sweep.file("verify")))
                .singleElement()
                .extracting("unexplained_bytes", "unreported_bytes")
                .containsExactly(0L, 0L);
        assertThat(Ktrail.json("hooks", sweep.recording())).isEmpty();
    }

    @GuestTest
    void lockdownRefusesTheRecorderOneFileOnce(Kernel kernel) throws IOException {
        Scenario sweep = Scenario.ofSweep(kernel);
        assertThat(sweep.refusals()).singleElement().asString().contains("debugfs");
        // One emulated CPU that loads modules starves the inventory, and the recorder rightly says so.
        assertThat(sweep.file("stderr").lines())
                .noneMatch(line -> line.matches("ktrail: (?!inventory )\\w+ is (unavailable|unproven).*"));
    }

    /** ftrace patches the first instruction of each function, and then the kernel announces the module. */
    @GuestTest
    void aPokeInALoadingModuleHasItsOwnNameOrNone(Kernel kernel) throws IOException {
        List<String> named = new ArrayList<>();
        List<Map<String, Object>> pokes = new ArrayList<>();
        for (Map<String, Object> event : timeline(kernel)) {
            if ("ftrace_site".equals(event.get("kind")) && event.get("module") != null && isByModprobe(event)) {
                pokes.add(event);
            } else if ("module_loaded".equals(event.get("type"))) {
                for (Map<String, Object> poke : pokes) {
                    assertThat(poke).containsEntry("module", event.get("module"));
                    assertThat(poke.get("offset")).as("%s", poke).isIn(0L, 4L);
                    named.add(poke.get("symbol") + " [" + poke.get("module") + "]");
                }
                pokes.clear();
            }
        }
        List<String> listed = Scenario.ofSweep(kernel)
                .file("traced")
                .lines()
                .filter(line -> line.endsWith("]") && !line.startsWith("__ftrace_invalid_address__"))
                .toList();
        assertThat(named).containsAll(listed).hasSizeGreaterThan(200);
    }

    @GuestTest
    void agentsMakeNoHookButTheirOwn(Kernel kernel) throws IOException {
        long vfsstat = Scenario.ofSweep(kernel).pid("vfsstat");
        assertThat(Scenario.ofType(timeline(kernel), "hook_added"))
                .filteredOn(hook -> hook.get("by") != null
                        && Json.map(hook.get("by")).get("pid").equals(vfsstat))
                .extracting("mechanism")
                .hasSizeGreaterThanOrEqualTo(8)
                .containsOnly("bpf");
        // The placeholder that stands in while a BPF trampoline is swapped has a trampoline, but is no hook.
        assertThat(timeline(kernel))
                .filteredOn(event -> !String.valueOf(event.get("type")).startsWith("trampoline_"))
                .extracting(event -> event.get("callback"))
                .doesNotContain("ftrace_ops_assist_func", "ftrace_stub");
    }

    @GuestTest
    void pokesInBpfTrampolinesAndTheXdpDispatcherAreNoJumpLabels(Kernel kernel) {
        assertThat(kindsAt(kernel, "bpf_trampoline_")).containsOnly("bpf_trampoline");
        assertThat(kindsAt(kernel, "bpf_dispatcher_xdp")).containsOnly("static_call");
    }

    private static List<Object> kindsAt(Kernel kernel, String symbolPart) {
        return Scenario.ofType(timeline(kernel), "text_poke").stream()
                .filter(poke -> String.valueOf(poke.get("symbol")).contains(symbolPart))
                .map(poke -> poke.get("kind"))
                .toList();
    }

    private static boolean isByModprobe(Map<String, Object> event) {
        return "modprobe".equals(Json.map(event.get("by")).get("comm"));
    }
}
