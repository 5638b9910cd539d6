package dev.ktrail.probe.kernel;

import static dev.ktrail.probe.FakeKernel.arguments;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.fact.ValueType;
import dev.ktrail.probe.FakeKernel;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.ProbeResolver;
import dev.ktrail.probe.Replacement;
import dev.ktrail.probe.site.ProbeAttr;
import dev.ktrail.symbols.Binaries;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.junit.jupiter.api.Test;

class KernelProbesTest {
    private static final String KALLSYMS = """
            ffffffff81000ff0 T __pfx_vfs_read
            ffffffff81001000 T vfs_read
            ffffffff81001100 T vfs_readv
            ffffffff81001200 t vfs_read.cold
            ffffffff81001300 t vfs_notrace
            ffffffff81001400 T vfs_forbidden
            ffffffff81001ff0 t __pfx_renamed.isra.0
            ffffffff81002000 t renamed.isra.0
            ffffffff81002100 t renamed.isra.0.cold
            ffffffff81002200 t cloned.constprop.0
            ffffffff81002300 t cloned.constprop.0.isra.0
            ffffffff81002400 t inlined.part.0
            ffffffff81002500 t only_cold.cold
            ffffffff81002600 t split
            ffffffff81002700 t split.part.0
            ffffffff81003000 t show
            ffffffff81003100 t show
            ffffffff81004000 T narrow
            ffffffff81004100 T by_value
            ffffffff81004200 T returns_big
            ffffffff81004300 t seven.llvm.1234
            ffffffff81004400 t setup
            ffffffff82000000 D jiffies
            ffffffff83000000 T _sinittext
            ffffffff83000100 T start_kernel
            ffffffff83001000 T _einittext
            ffffffffc0001000 t setup\t[my_mod]
            ffffffffc0001100 t my_work\t[my_mod]
            ffffffffc0002000 t bpf_prog_1234\t[bpf]
            """;

    private final FakeKernel kernel = new FakeKernel()
            .write("proc/kallsyms", KALLSYMS)
            .write("sys/module/my_mod/initstate", "live\n")
            .write("sys/kernel/debug/kprobes/blacklist", "0xffffffff81001400-0xffffffff81001500\tvfs_forbidden\n")
            .write("tracing/available_filter_functions", "vfs_read\nvfs_readv\nvfs_forbidden\nmy_work [my_mod]\n");

    KernelProbesTest() {
        Binaries.copy(Binaries.btf(), kernel.root.resolve("sys/kernel/btf/vmlinux"));
    }

    @Test
    void takesNamesAndTypesFromBtf() {
        ProbePlan plan = kernel.plan("kprobe:vfs_read");
        assertThat(plan.attr())
                .isEqualTo(new ProbeAttr(FakeKernel.KPROBE_PMU, 0, "vfs_read", 0, 0b1011_1100, false, false, false));
        assertThat(arguments(plan)).containsExactly("file:PTR@5", "buf:PTR@4", "count:U64@3", "pos:PTR@2");
        assertThat(arguments(kernel.plan("kprobe:narrow")))
                .containsExactly("s:S16@5", "us:U16@4", "flag:U8@3", "u:U32@2");
        assertThat(kernel.plan("kretprobe:narrow").definition().returnType()).isEqualTo(ValueType.S32);
        assertThat(kernel.plan("kretprobe:by_value").definition().returnType()).isNull();
        assertThat(kernel.plan("kretprobe:vfs_readv").definition().returnType()).isEqualTo(ValueType.S64);
        assertThat(kernel.plan("kretprobe:narrow(retval:u8)").definition().returnType())
                .isEqualTo(ValueType.U8);
    }

    @Test
    void dealsOutRegistersAsTheAbiDoes() {
        assertThat(arguments(kernel.plan("kprobe:by_value")))
                .containsExactly("uid:U32@5", "two:U64@?", "three:U64@?", "after:S32@2");
        assertThat(arguments(kernel.plan("kprobe:returns_big"))).containsExactly("first:S32@4");
        assertThat(arguments(kernel.plan("kprobe:seven"))).endsWith("e:S32@16", "f:S32@17", "g:S32@?");
    }

    @Test
    void showsRawRegistersWhereTheSignatureCannotBeTrusted() {
        for (String probe : List.of("renamed.isra.0", "0xffffffff81003100", "vfs_readv")) {
            assertThat(arguments(kernel.plan("kprobe:" + probe)))
                    .as(probe)
                    .containsExactly(
                            "arg0:PTR@5", "arg1:PTR@4", "arg2:PTR@3", "arg3:PTR@2", "arg4:PTR@16", "arg5:PTR@17");
        }
        for (String probe : List.of("vfs_read+9", "renamed", "vfs_read.cold")) {
            assertThat(arguments(kernel.plan("kprobe:" + probe)))
                    .as(probe)
                    .hasSize(6)
                    .allMatch(one -> one.endsWith("@?"));
        }
        kernel.write("sys/kernel/btf/vmlinux", "damaged");
        assertThat(arguments(kernel.plan("kprobe:vfs_read"))).hasSize(6);
    }

    @Test
    void findsRenamedFunctionsAndNotTheirFragments() {
        ProbePlan renamed = kernel.plan("kprobe:renamed");
        assertThat(renamed.attr().config1()).isEqualTo("renamed.isra.0");
        assertThat(renamed.warnings()).singleElement().asString().contains("renamed.isra.0", "arguments may differ");
        assertThat(kernel.plans("kprobe:cloned"))
                .extracting(plan -> plan.attr().config1())
                .containsExactly("cloned.constprop.0", "cloned.constprop.0.isra.0");
        assertThat(kernel.refusal("kprobe:cloned+4")).contains("ambiguous");
        assertThat(kernel.plan("kprobe:vfs_read").warnings()).isEmpty();
        assertThat(kernel.plan("kprobe:split").warnings())
                .singleElement()
                .asString()
                .contains("split.part.0");
        assertThat(kernel.refusal("kprobe:only_cold"))
                .contains("no function only_cold")
                .doesNotContain("Did you mean");
        assertThat(kernel.refusal("kretprobe:vfs_read.cold")).contains("never called");
    }

    @Test
    void saysWhyAFunctionCannotBeProbed() {
        assertThat(kernel.refusal("kprobe:vfs_raed"))
                .contains("cannot attach kprobe:vfs_raed", "inlined", "Did you mean vfs_read, vfs_readv?");
        assertThat(kernel.refusal("kprobe:inlined")).contains("was inlined", "inlined.part.0");
        assertThat(kernel.refusal("kprobe:show")).contains("kprobe:0xffffffff81003000", "kprobe:0xffffffff81003100");
        assertThat(kernel.refusal("kprobe:vfs_forbidden")).contains("blacklisted");
        assertThat(kernel.refusal("kprobe:start_kernel")).contains("__init");
        assertThat(kernel.refusal("kprobe:jiffies")).contains("not a function");
        assertThat(kernel.refusal("kprobe:bpf_prog_1234")).contains("generated code");
        assertThat(kernel.refusal("kprobe:vfs_read+256")).contains("past the end", "256 bytes");
        assertThat(kernel.refusal("kprobe:0xffffffff82000008")).contains("no kernel function");
        assertThat(kernel.refusal("kretprobe:0xffffffff81001009")).contains("inside vfs_read");
        assertThat(kernel.refusal("kprobe:absent:setup")).contains("module absent is not loaded");
        assertThat(kernel.refusal("kprobe:my_mod:vfs_read")).contains("not in my_mod but in vmlinux");
    }

    @Test
    void aGlobLeavesOutWhatTheKernelWouldRefuse() {
        assertThat(kernel.plans("kprobe:*vfs_*"))
                .allMatch(ProbePlan::optional)
                .extracting(plan -> plan.definition().function())
                .containsExactly("vfs_read", "vfs_readv");
        assertThat(kernel.plan("kprobe:my-mod:*").definition().object()).isEqualTo("my_mod");
        assertThat(kernel.refusal("kprobe:zz*")).contains("no function that can be probed");
    }

    @Test
    void attachesOnceHoweverItIsSpeltAndPairsEntryWithReturn() {
        List<ProbePlan> plans = kernel.plans(
                "kprobe:vfs_rea?",
                "k:vfs_read",
                "kprobe:0xffffffff81001000",
                "kprobe:vfs_read(f:u64)",
                "kretprobe:vfs_read");
        assertThat(plans).extracting(ProbePlan::probe).containsExactly("kprobe:vfs_read", "kretprobe:vfs_read");
        assertThat(arguments(plans.getFirst())).containsExactly("f:U64@5");
        assertThat(plans.getFirst().definition().pairKey())
                .isNotNull()
                .isEqualTo(plans.getLast().definition().pairKey());
        assertThat(plans.getLast().attr().config()).isEqualTo(1);
    }

    @Test
    void labelsAnAddressByItsSymbol() {
        assertThat(kernel.plan("kprobe:0xffffffff81001009").label()).isEqualTo("kprobe:vfs_read+9");
    }

    @Test
    void usesAnAddressForANameThatRepeatsUnlessAddressesAreHidden() {
        assertThat(kernel.plan("kprobe:my_mod:setup+4").attr())
                .extracting(ProbeAttr::config1, ProbeAttr::config2)
                .containsExactly(null, 0xffffffffc0001004L);
        kernel.write("proc/kallsyms", KALLSYMS.replaceAll("(?m)^\\w{16}", "0".repeat(16)))
                .write("sys/kernel/debug/kprobes/blacklist", "0x0000000000000000-0x0000000000000000\tvfs_forbidden\n");
        assertThat(kernel.plan("kprobe:my_mod:setup+4").attr())
                .extracting(ProbeAttr::config1, ProbeAttr::config2)
                .containsExactly("my_mod:setup", 4L);
        assertThat(kernel.plans("kprobe:vfs_*")).hasSize(2);
        assertThat(kernel.refusal("kprobe:vfs_forbidden")).contains("blacklisted");
        assertThat(kernel.refusal("kprobe:0xffffffff81001000")).contains("kptr_restrict");
    }

    @Test
    void warnsOfAnEnabledLivepatch() {
        kernel.write("sys/kernel/livepatch/fix/vmlinux/vfs_read,1/x", "")
                .write("sys/kernel/livepatch/fix/enabled", "0\n");
        assertThat(kernel.plan("kprobe:vfs_read").warnings()).isEmpty();
        kernel.write("sys/kernel/livepatch/fix/enabled", "1\n");
        assertThat(kernel.plan("kprobe:vfs_read").warnings())
                .singleElement()
                .asString()
                .contains("livepatched by fix");
        assertThat(kernel.plan("kprobe:vfs_readv").warnings()).isEmpty();
    }

    @Test
    void noticesAModuleLeaveAndReturnToTheSameAddress() throws IOException {
        ProbeResolver resolver = kernel.resolver();
        ProbePlan before = kernel.plan("kprobe:my_work");
        assertThat(resolver.check(before)).isEmpty();
        Path state = kernel.root.resolve("sys/module/my_mod/initstate");
        Files.move(state, state.resolveSibling("old"), StandardCopyOption.ATOMIC_MOVE);
        assertThat(resolver.check(before))
                .contains(new Replacement(false, List.of(), "the module my_mod is not loaded"));
        Files.writeString(state, "live\n");
        Replacement reloaded = resolver.check(before).orElseThrow();
        assertThat(reloaded.oldStillFires()).isFalse();
        assertThat(reloaded.plans())
                .singleElement()
                .satisfies(after -> assertThat(resolver.check(after)).isEmpty());
    }

    @Test
    void namesTheOptionThatAKernelWithoutKprobesLacks() throws IOException {
        Files.delete(kernel.root.resolve("sys/bus/event_source/devices/kprobe/type"));
        assertThat(kernel.refusal("kprobe:vfs_read")).contains("CONFIG_KPROBE_EVENTS");
    }
}
