package dev.ktrail.probe.user;

import static dev.ktrail.symbols.Binaries.objdump;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.probe.FakeKernel;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.symbols.Binaries;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Programs;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Probes that would attach, and then count wrongly or harm the program. */
class PlacementTest {
    private final FakeKernel kernel = new FakeKernel();
    private final Path starts = Programs.compileC("probes/starts.c");
    private final String probe = "uprobe:" + starts + ":";

    private String warnings(String text) {
        return String.join("\n", kernel.plans(text).getFirst().warnings());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            start_locked   | lock-prefixed        | 1
            start_vex      | would never fire     | 2
            start_evex     | EVEX                 | 1
            start_zeroing  | corrupts the program | 1
            start_notrack  | notrack              |
            start_trapping | trapping             |
            """)
    void refusesAnInstructionThatTheKernelCannotProbeAndOffersTheNext(String function, String why, Integer next) {
        String remedy = next == null
                ? "probe a caller"
                : probe + function + "+"
                        + objdump(starts, function).instructionOffsets().get(next) + ",";
        assertThat(kernel.refusal(probe + function)).contains(why, remedy);
        assertThat(kernel.refusal(probe + objdump(starts, function).address())).contains(why);
        kernel.with(new ResolveOptions(0, null, true, false));
        assertThat(warnings(probe + function)).contains("forced", why);
    }

    @Test
    void refusesCodeInAWritableSegment() {
        Path writable = Programs.compileC("probes/twin.c", "-nostdlib", "-static", "-Wl,-N,-e,call_twin");
        assertThat(kernel.refusal("uprobe:" + writable + ":twin")).contains("writable segment");
    }

    @Test
    @Tag("slow")
    void refusesAReturnProbeOnSetjmp() {
        String returns = "uretprobe:" + Programs.compileC("probes/starts.c", "-static") + ":";
        assertThat(kernel.refusal(returns + "_setjmp")).contains("return there again");
        assertThat(warnings(returns + "leave_if")).isEmpty();
    }

    @Test
    void takesALoopAtTheStartOnlyByItsAddress() {
        String address =
                probe + "0x" + Long.toHexString(objdump(starts, "start_looping").address());
        assertThat(kernel.refusal(probe + "start_looping")).contains("starts with a loop", address);
        assertThat(warnings(address)).contains("for each pass");
    }

    @Test
    void aGlobSaysWhatItLeavesOut() {
        assertThat(kernel.plans(probe + "start_*"))
                .extracting(plan -> plan.definition().function())
                .containsExactlyInAnyOrder("start_padded", "start_plain", "start_adding");
        assertThat(warnings(probe + "start_*"))
                .contains("start_locked (", "start_looping (starts with a loop)", "ifunc", ":start_chosen");
        assertThat(kernel.refusal(probe + "start_lo*")).contains("--force");
    }

    @Test
    void warnsOfHitsThatAreNotTheFunctionsCalls() {
        assertThat(warnings(probe + "start_adding")).isEmpty();
        assertThat(warnings(probe + "start_plain")).contains("also counts the calls of other_name");
        assertThat(warnings(probe + "split")).isEmpty();
        assertThat(warnings(probe + "split.cold")).contains("no count of calls");
        String stub = Command.shell("objdump -d \"$1\" | sed -n 's/ <puts@plt>:$//p'", starts)
                .run()
                .ok()
                .stdout()
                .strip();
        assertThat(warnings(probe + "0x" + stub)).contains("stub for puts");
        assertThat(kernel.refusal(probe + "start_chosen")).contains("ifunc", "one of chosen_body");
    }

    @Test
    void offersAStrippedIfuncsImplementationByAddress() {
        Path stripped = Programs.compileC("probes/starts.c", "-rdynamic", "-s");
        Path full = Programs.compileC("probes/starts.c", "-rdynamic");
        assertThat(kernel.refusal("uprobe:" + stripped + ":start_chosen"))
                .endsWith("one of 0x"
                        + Long.toHexString(objdump(full, "chosen_body").address()));
    }

    @Test
    void aReturnProbeInCNeedsNoWarning() {
        assertThat(warnings("uretprobe:" + starts + ":leave_if")).isEmpty();
        assertThat(warnings("uretprobe:" + Binaries.app() + ":hot")).isEmpty();
    }
}
