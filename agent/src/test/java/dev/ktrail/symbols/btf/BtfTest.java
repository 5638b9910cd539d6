package dev.ktrail.symbols.btf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ktrail.symbols.Binaries;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.Mutations;
import dev.ktrail.symbols.btf.Signature.Category;
import dev.ktrail.symbols.btf.Signature.Value;
import dev.ktrail.testing.Command;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class BtfTest {
    private static final int INT = 1 << 24;
    private static final int TYPEDEF = 8 << 24;
    private static final int FUNC = 12 << 24;
    private static final int PROTO = 13 << 24;
    private static final int SIGNED_32 = 1 << 24 | 32;

    @Test
    void readsSignaturesAsTheSourceDeclaresThem() throws IOException {
        Map<String, Signature> all = Btf.read(Binaries.btf(), null).signatures(_ -> true);
        assertThat(all.get("vfs_read").parameters())
                .extracting(BtfTest::described)
                .containsExactly(
                        "struct file * file POINTER 8",
                        "const char * buf POINTER 8",
                        "size_t count UNSIGNED 8",
                        "long long int * pos POINTER 8");
        assertThat(described(all.get("vfs_read").result())).isEqualTo("ssize_t  SIGNED 8");
        assertThat(all.get("by_value").parameters())
                .extracting(value -> value.cType().size())
                .containsExactly(4, 16, 24, 4);
        assertThat(all.get("by_value").result().cType().category()).isEqualTo(Category.VOID);
        assertThat(all.get("variadic").variadic()).isTrue();
        assertThat(all.get("variadic").parameters()).extracting(Value::name).containsExactly("format");
    }

    private static String described(Value value) {
        return value.type() + " " + value.name() + " " + value.cType().category() + " "
                + value.cType().size();
    }

    @Test
    void agreesWithBpftoolOnEveryFunctionOfThisKernel() throws IOException {
        Path vmlinux = Path.of("/sys/kernel/btf/vmlinux");
        assumeTrue(Files.isReadable(vmlinux), "this kernel has no BTF");
        List<String> expected = Command.shell("""
                PATH=$PATH:/usr/sbin
                bpftool btf dump file "$1" | tr -d "[]'" | awk '
                    /^[0-9]/ { proto = $2 == "FUNC_PROTO" ? $1 : 0 }
                    /^\\t/ && proto && $2 != "type_id=0" { names[proto] = names[proto] ($1 == "(anon)" ? "" : $1) "," }
                    $2 == "FUNC" { name[$1] = $3; type[$1] = substr($4, 9) }
                    END { for (id in name) print id, name[id], names[type[id]] }'
                """, vmlinux).run().ok().lines();
        Btf btf = Btf.read(vmlinux, null);
        Map<String, Signature> signatures = btf.signatures(_ -> true);
        Map<String, Long> counts =
                expected.stream().collect(Collectors.groupingBy(line -> line.split(" ", -1)[1], Collectors.counting()));
        assertThat(expected).hasSizeGreaterThan(10_000);
        for (String line : expected) {
            String[] parts = line.split(" ", -1);
            assertThat(btf.functionName(Integer.parseInt(parts[0]))).contains(parts[1]);
            if (counts.get(parts[1]) == 1) {
                assertThat(signatures.get(parts[1]).parameters().stream()
                                .map(value -> value.name() + ",")
                                .collect(Collectors.joining()))
                        .isEqualTo(parts[2]);
            }
        }
        assertThat(btf.functionName(0)).isEmpty();
        assertThat(btf.functionName(Integer.MAX_VALUE)).isEmpty();
    }

    @Test
    void aModuleContinuesTheIdsAndStringsOfItsBase() {
        Btf base = Btf.parse(file("\0int\0", 1, INT, 4, SIGNED_32), null);
        Btf module = Btf.parse(file("mtu\0grow\0", 0, PROTO | 1, 1, 5, 1, 9, FUNC, 2), base);
        assertThat(module.functionName(3)).contains("grow");
        assertThat(module.signatures(_ -> true).get("grow").parameters())
                .extracting(BtfTest::described)
                .containsExactly("int mtu SIGNED 4");
    }

    @Test
    void leavesOutANameWithTwoSignatures() {
        byte[] twice = file("\0f\0", 1, INT, 4, SIGNED_32, 0, PROTO, 0, 0, PROTO, 1, 1, FUNC, 2, 1, FUNC, 3);
        assertThat(Btf.parse(twice, null).signatures(_ -> true)).isEmpty();
    }

    @Test
    void refusesATypeThatContainsItself() {
        Btf btf = Btf.parse(file("\0f\0", 1, TYPEDEF, 1, 0, PROTO, 1, 1, FUNC, 2), null);
        assertThatThrownBy(() -> btf.signatures(_ -> true)).hasMessageContaining("nested more than 32 deep");
    }

    @Test
    void skipsAKindThatOnlyTheFilesLayoutTableDescribes() {
        int newKind = 40;
        byte[] plain = file("\0f\0\0", 0, newKind << 24 | 2, 0, -1, -1, -1, 0, PROTO, 0, 1, FUNC, 2);
        assertThatThrownBy(() -> Btf.parse(plain, null)).hasMessageContaining("unknown kind 40");
        int body = plain.length - 24;
        ByteBuffer described =
                ByteBuffer.allocate(32 + body + 4 * (newKind + 1)).order(ByteOrder.LITTLE_ENDIAN);
        described
                .put(plain, 0, 24)
                .putInt(body)
                .putInt(4 * (newKind + 1))
                .put(plain, 24, body)
                .putInt(4, 32);
        described.put(32 + body + 4 * newKind, (byte) 4).put(32 + body + 4 * newKind + 1, (byte) 4);
        assertThat(Btf.parse(described.array(), null).functionName(3)).contains("f");
    }

    @Test
    void survivesMutationsAsBaseAndAsModule() throws Exception {
        byte[] good = Files.readAllBytes(Binaries.btf());
        Mutations.survive(
                good,
                4000,
                MalformedException.class,
                bytes -> Btf.parse(bytes, null).signatures(_ -> true));
        Btf base = Btf.parse(file("\0int\0", 1, INT, 4, SIGNED_32), null);
        Mutations.survive(
                file("mtu\0grow\0", 0, PROTO | 1, 1, 5, 1, 9, FUNC, 2),
                2000,
                MalformedException.class,
                bytes -> Btf.parse(bytes, base).signatures(_ -> true));
    }

    private static byte[] file(String strings, int... typeWords) {
        int typeBytes = 4 * typeWords.length;
        ByteBuffer file = ByteBuffer.allocate(24 + typeBytes + strings.length()).order(ByteOrder.LITTLE_ENDIAN);
        file.putInt(0x0001eb9f)
                .putInt(24)
                .putInt(0)
                .putInt(typeBytes)
                .putInt(typeBytes)
                .putInt(strings.length());
        for (int word : typeWords) {
            file.putInt(word);
        }
        return file.put(strings.getBytes(StandardCharsets.US_ASCII)).array();
    }
}
