package dev.ktrail.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class KallsymsTest {
    private static final String LINES = """
            0000000000000000 A fixed_percpu_data
            ffffffff81000000 T startup_64
            ffffffff81000000 T _stext
            ffffffff81000100 t show
            ffffffff81000200 t show
            ffffffff81000300 T vfs_read
            ffffffffc0001080 t dummy_xmit\t[dummy]
            ffffffffc0001000 t show\t[dummy]
            ffffffffc0000000 d count\t[loop]
            """;

    @Test
    void findsTheFirstAliasAtOrBelowAnAddress() throws IOException {
        Kallsyms table = parse(LINES);
        assertThat(table.name(table.floor(0xffffffff810000ffL))).isEqualTo("startup_64");
        assertThat(table.entry(table.floor(0xffffffffc000107fL)))
                .isEqualTo(new Kallsyms.Entry(0xffffffffc0001000L, 't', "show", "dummy"));
        assertThat(table.floor(0x1234)).isEqualTo(-1);
    }

    @Test
    void findsEverySymbolOfAName() throws IOException {
        Kallsyms table = parse(LINES);
        assertThat(table.named("show"))
                .extracting(Kallsyms.Entry::address)
                .containsExactly(0xffffffff81000100L, 0xffffffff81000200L, 0xffffffffc0001000L);
        assertThat(table.named("sho")).isEmpty();
        assertThat(table.matching(Glob.of("*_[rx]*")))
                .extracting(Kallsyms.Entry::name)
                .containsExactly("vfs_read", "dummy_xmit");
        assertThat(Kallsyms.parseByModule(stream(LINES))).containsOnlyKeys("dummy", "loop");
    }

    @Test
    void keepsNamesWhoseAddressesAreHidden() throws IOException {
        Kallsyms table = parse(LINES.replaceAll("(?m)^\\w{16}", "0".repeat(16)));
        assertThat(table.addressesHidden()).isTrue();
        assertThat(table.named("vfs_read")).hasSize(1);
        assertThat(table.floor(0xffffffff81000300L)).isEqualTo(-1);
    }

    @Test
    void losesOnlyWhatDamageTouched() throws IOException {
        Kallsyms table = parse("ffffffff81000000 T first\nffffffff81000010 T cu" + "\0".repeat(200_000)
                + "t\nshort\nffffffff8100002g T not_hex\nffffffff81000028 t x\t[]\nffffffff81000030 T unterminated");
        assertThat(table.matching(Glob.of("*")))
                .extracting(Kallsyms.Entry::name)
                .containsExactly("first", "unterminated");
    }

    @Test
    void holdsEveryLineOfTheRunningKernel() throws IOException {
        String text = Files.readString(Path.of("/proc/kallsyms"));
        Kallsyms table = parse(text);
        List<String> lines = text.lines().toList();
        assertThat(table.size()).isEqualTo(lines.size());
        for (int line = 0; line < lines.size(); line += 97) {
            String[] fields = lines.get(line).split("\\s+", -1);
            assertThat(table.named(fields[2]))
                    .extracting(Kallsyms.Entry::address)
                    .contains(Long.parseUnsignedLong(fields[0], 16));
        }
    }

    private static Kallsyms parse(String lines) throws IOException {
        return Kallsyms.parse(stream(lines));
    }

    private static InputStream stream(String lines) {
        return new ByteArrayInputStream(lines.getBytes(StandardCharsets.UTF_8));
    }
}
