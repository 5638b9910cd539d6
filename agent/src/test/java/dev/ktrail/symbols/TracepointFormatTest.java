package dev.ktrail.symbols;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.symbols.TracepointFormat.Field;
import dev.ktrail.symbols.TracepointFormat.Shape;
import dev.ktrail.symbols.TracepointFormat.Storage;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TracepointFormatTest {
    private static final String FORMAT = """
            name: demo
            ID: 316
            format:
            \tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
            \tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;

            \tfield:char prev_comm[16];\toffset:8;\tsize:16;\tsigned:0;
            \tfield:pid_t prev_pid;\toffset:24;\tsize:4;\tsigned:1;
            \tfield:__data_loc char[] filename;\toffset:28;\tsize:4;\tsigned:0;

            print fmt: "a line of its own:
            field:int trap;\toffset:0;\tsize:4;\tsigned:1;"
            """;

    @Test
    void readsTheEventsOwnFields() {
        TracepointFormat format = TracepointFormat.parse(FORMAT);
        assertThat(format.name()).isEqualTo("demo");
        assertThat(format.id()).isEqualTo(316);
        assertThat(format.fields()).extracting(Field::name).containsExactly("prev_comm", "prev_pid", "filename");
        assertThat(format.fields().get(1))
                .isEqualTo(new Field("prev_pid", 24, 4, true, Shape.SCALAR, Storage.INLINE, 4, "pid_t"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            bool x                                  |  1 | SCALAR  | INLINE   | 1
            char x                                  |  1 | SCALAR  | INLINE   | 1
            const char * x                          |  8 | POINTER | INLINE   | 8
            const char *const * x                   |  8 | POINTER | INLINE   | 8
            void *x                                 |  8 | POINTER | INLINE   | 8
            char x[TASK_COMM_LEN]                   | 16 | STRING  | INLINE   | 1
            char x[]                                |  0 | STRING  | INLINE   | 1
            unsigned long x[6]                      | 48 | ARRAY   | INLINE   | 8
            __u8 x[sizeof(struct sockaddr_in6)]     | 28 | ARRAY   | INLINE   | 1
            u32 x[(16 / 4)]                         | 16 | ARRAY   | INLINE   | 4
            unsigned char x[4]                      |  4 | ARRAY   | INLINE   | 1
            guid_t x                                | 16 | ARRAY   | INLINE   | 1
            __data_loc char[] x                     |  4 | STRING  | DATA_LOC | 1
            __data_loc u8[] x                       |  4 | ARRAY   | DATA_LOC | 1
            __data_loc __le16[] x                   |  4 | ARRAY   | DATA_LOC | 2
            __data_loc unsigned int[] x             |  4 | ARRAY   | DATA_LOC | 4
            __data_loc unsigned long[] x            |  4 | ARRAY   | DATA_LOC | 8
            __data_loc cpumask_t x                  |  4 | ARRAY   | DATA_LOC | 8
            __rel_loc char[] x                      |  4 | STRING  | REL_LOC  | 1
            __rel_loc u64[] x                       |  4 | ARRAY   | REL_LOC  | 8
            """)
    void tellsHowToReadEachDeclaration(String declaration, int size, Shape shape, Storage storage, int elementSize) {
        assertThat(TracepointFormat.parse(withFields(field(declaration, size))).fields())
                .singleElement()
                .extracting(Field::name, Field::shape, Field::storage, Field::elementSize)
                .containsExactly("x", shape, storage, elementSize);
    }

    @Test
    void refusesWhatExceedsItsLimits() {
        assertThatThrownBy(() ->
                        TracepointFormat.parse(withFields(field("int x", 4).repeat(1025))))
                .hasMessageContaining("limit of 1024 fields");
        assertThatThrownBy(() -> TracepointFormat.parse(" ".repeat((1 << 20) + 1)))
                .hasMessageContaining("limit");
        assertThatThrownBy(() -> TracepointFormat.parse(withFields(field("char x[70000]", 70_000))))
                .hasMessageContaining("unreadable field");
        assertThatThrownBy(() -> TracepointFormat.parse("")).hasMessageContaining("ID:");
    }

    @Test
    void survivesMutations() throws Exception {
        Mutations.survive(
                FORMAT.getBytes(StandardCharsets.UTF_8),
                3000,
                MalformedException.class,
                bytes -> TracepointFormat.parse(new String(bytes, StandardCharsets.ISO_8859_1)));
    }

    private static String field(String declaration, int size) {
        return "\tfield:" + declaration + ";\toffset:8;\tsize:" + size + ";\tsigned:0;\n";
    }

    private static String withFields(String fields) {
        return "name: x\nID: 1\nformat:\n" + fields;
    }
}
