package dev.ktrail.model.hooks;

import static dev.ktrail.decode.KernelStory.VFS_READ;
import static dev.ktrail.model.hooks.MadeUpKernel.address;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.KernelStory;
import dev.ktrail.decode.Runs;
import dev.ktrail.model.hooks.evidence.KernelNames;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Instructions that only some kernels or processors have, as arch/x86 spells them. */
class KernelFormsTest {
    @ParameterizedTest
    @ValueSource(strings = {"67480fb93a", "3e3ec60700", "2e2e2e31c0", "66664831c0", "c3cccccccc", "6666666690"})
    void aStaticCallMayBecomeItsFunction(String bytes) {
        long site = address("vfs_read") + 0x20;
        MadeUpKernel kernel = new MadeUpKernel()
                .poke(
                        site,
                        MadeUpKernel.call(site, address("vfs_write")),
                        HexFormat.of().parseHex(bytes));
        assertThat(kernel.lines()).singleElement().asString().startsWith("~ switch  static call in vfs_read");
    }

    /** Another value, another register, and another trap. */
    @ParameterizedTest
    @ValueSource(strings = {"3e3ec60701", "3e3ec60600", "c607009090", "67480fb938"})
    void aLookalikeIsNoStaticCall(String bytes) {
        long site = address("vfs_read") + 0x20;
        byte[] call = MadeUpKernel.call(site, address("vfs_write"));
        MadeUpKernel kernel = new MadeUpKernel().poke(site, call, HexFormat.of().parseHex(bytes));
        assertThat(kernel.lines()).singleElement().asString().startsWith("! unclassified");
    }

    @Test
    void aFunctionThatManagesBpfTrampolinesIsNoneItself() {
        MadeUpKernel kernel = new MadeUpKernel()
                .trampoline(MadeUpKernel.TRAMPOLINES, "function_trace_call", false)
                .site(address("bpf_trampoline_get"), 0, MadeUpKernel.TRAMPOLINES);
        assertThat(kernel.lines()).singleElement().asString().startsWith("+ ftrace  bpf_trampoline_get");
    }

    /** The nops of K8 and P6, ftrace's call, and then an endbr64 and the three forms of a sealed one. */
    @ParameterizedTest
    @CsvSource({
        "6666666690, 0",
        "0f1f440000, 0",
        "e811223344, 0",
        "f30f1efa, 4",
        "660f1f00, 4",
        "0f1f4000, 4",
        "0f1f40d6, 4"
    })
    void theFtraceSiteFollowsALandingPadOnly(String start, int offset) {
        byte[] image = KernelStory.image();
        KernelStory.write(image, VFS_READ, start);
        KernelModel model = new KernelModel(new Context());
        Runs.decode(
                model.context(),
                model,
                new KernelStory().start().baseline(image).batches());
        assertThat(new KernelNames(model.context(), model.text()).siteOffset(VFS_READ))
                .isEqualTo(offset);
    }
}
