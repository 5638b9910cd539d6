package dev.ktrail.model.text;

import static dev.ktrail.decode.KernelStory.NOP;
import static dev.ktrail.decode.KernelStory.VFS_MKDIR;
import static dev.ktrail.decode.KernelStory.VFS_READ;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.KernelStory;
import dev.ktrail.format.Blob;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModulesFound;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.output.Out;
import dev.ktrail.output.text.DisassemblyOutput;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class DisassemblyTest {
    private static final long AREA = 0xffffffffc0100000L;

    private final KernelStory story = new KernelStory().start();

    @Test
    void marksChangesNamesTargetsAndStaysInStepAfterABreakpoint() {
        story.baseline(KernelStory.image())
                .at(5000)
                .poke(VFS_READ, NOP, "e8fbfe0000")
                .poke(VFS_READ + 6, "48", "cc");
        assertThat(print(VFS_READ + 7))
                .startsWith(
                        "* 0xffffffff81000110 <+0x0> e8 fb fe 00 00 call 0xffffffff81010010 <vfs_mkdir>",
                        "- 0xffffffff81000110 <+0x0> 0f 1f 44 00 00 nopl (%rax,%rax)",
                        "0xffffffff81000115 <+0x5> 55 push %rbp",
                        "* 0xffffffff81000116 <+0x6> cc int3",
                        "- 0xffffffff81000116 <+0x6> 48 89 e5 mov %rsp,%rbp",
                        "0xffffffff81000117 <+0x7> 89 e5 .byte 0x89,0xe5",
                        "0xffffffff81000119 <+0x9> 5d pop %rbp");
    }

    @Test
    void marksAModulesHookThoughItsCodeWasReadAfterwards() {
        Blob lines = KernelStory.text("ffffffffc0100000 t dummy_xmit\t[dummy]\n");
        Blob hooked = Blob.of(KernelStory.hex("e800000000c3"));
        story.fact(new ModulesFound(
                story.since(0), List.of(new KernelModule("dummy", AREA, 6, "Live", "", 0, null, lines, hooked))));
        story.poke(AREA, NOP, "e800000000");
        assertThat(print(AREA)).extracting(line -> line.charAt(0)).containsExactly('*', '-', '0');
        story.poke(AREA, "e800000000", NOP);
        assertThat(print(AREA)).extracting(line -> line.charAt(0)).containsExactly('0', '0');
    }

    @Test
    void showsUnknownBytesAsUnknown() {
        story.poke(VFS_MKDIR + 2, "6690", "eb01");
        assertThat(print(VFS_MKDIR))
                .containsExactly(
                        "0xffffffff81010010 <+0x0> ?? (2 bytes) (unknown)",
                        "* 0xffffffff81010012 <+0x2> eb 01 jmp 0xffffffff81010015 <vfs_mkdir+0x5>",
                        "- 0xffffffff81010012 <+0x2> 66 90 xchg %ax,%ax",
                        "0xffffffff81010014 <+0x4> ?? (12 bytes) (unknown)");
    }

    @Test
    void endsAnFtraceTrampolineWithThePointerThatItLoads() {
        story.ksymbol(AREA, 4096, Ksymbol.KIND_OOL, false, "ftrace_trampoline");
        story.poke(AREA, "", "488b1502000000" + "c3e8" + "00000082ffffffff" + "5555");
        assertThat(print(AREA))
                .containsExactly(
                        "0xffffffffc0100000 <+0x0> 48 8b 15 02 00 00 00 mov 2(%rip),%rdx <ftrace_trampoline+0x9>",
                        "0xffffffffc0100007 <+0x7> c3 ret",
                        "0xffffffffc0100008 <+0x8> e8 .byte 0xe8",
                        "0xffffffffc0100009 <+0x9> 00 00 00 82 ff ff ff ff .quad 0xffffffff82000000 <kprobe_ftrace_ops>");
    }

    @Test
    void accountsForEveryByteOfAnyCode() {
        Random random = new Random(3);
        story.baseline(KernelStory.image());
        for (int poke = 0; poke < 20_000; poke++) {
            String bytes = HexFormat.of().toHexDigits(random.nextLong()).substring(0, 2 + 2 * random.nextInt(8));
            story.poke(VFS_MKDIR + 16 + random.nextInt(90_000), "cc".repeat(bytes.length() / 2), bytes);
        }
        Played played = Played.of(story);
        Disassembly listing = Disassembly.around(played.context(), played.text(), VFS_MKDIR + 16);
        assertThat(listing.lines().stream().map(Disassembler.Line::bytes).collect(Collectors.joining()))
                .isEqualTo(played.hex(VFS_MKDIR + 16, KernelStory.TEXT_BYTES));
    }

    private List<String> print(long address) {
        Played played = Played.of(story);
        Disassembly listing = Disassembly.around(played.context(), played.text(), address);
        return new String(Out.render(out -> new DisassemblyOutput(out, false).text(listing)), StandardCharsets.UTF_8)
                .lines()
                .skip(1)
                .map(line -> line.strip().replaceAll(" +", " "))
                .toList();
    }
}
