package dev.ktrail.probe.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.format.UsageException;
import dev.ktrail.format.fact.ValueType;
import dev.ktrail.probe.spec.ProbeSpec.Parameter;
import dev.ktrail.probe.spec.ProbeSpec.Place;
import dev.ktrail.symbols.Mutations;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProbeNotationTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            kprobe:vfs_read                  | KPROBE     | ''         | ''   | NAME        | vfs_read          | 0
            k:vfs_mkdir+9                    | KPROBE     | ''         | ''   | NAME        | vfs_mkdir         | 9
            kretprobe:dummy:dummy_setup      | KRETPROBE  | dummy      | ''   | NAME        | dummy_setup       | 0
            kprobe:0xffffffffffffff00+0x10   | KPROBE     | ''         | ''   | ADDRESS     | ''                | -240
            uprobe:libc:malloc               | UPROBE     | libc       | ''   | NAME        | malloc            | 0
            uprobe:/a:b (1)/c++ app:f+0X1f   | UPROBE     | /a:b (1)/c++ app | '' | NAME    | f                 | 31
            uprobe:./app:ns::f               | UPROBE     | ./app      | ''   | NAME        | ns::f             | 0
            uprobe:./app:net/http.(*Conn).Go | UPROBE     | ./app      | ''   | NAME        | net/http.(*Conn).Go | 0
            uprobe:"a:b":type:.eq            | UPROBE     | a:b        | ''   | NAME        | type:.eq          | 0
            uprobe:./app:"main.big"+4        | UPROBE     | ./app      | ''   | NAME        | main.big          | 4
            uprobe:app:"a::operator+(b/c*)"  | UPROBE     | app        | ''   | NAME        | a::operator+(b/c*) | 0
            uprobe:"a:b":cpp:"ns::f(int)"    | UPROBE     | a:b        | ''   | NAME        | ns::f(int)        | 0
            uprobe:./app:cpp:ns::f           | UPROBE     | ./app      | ''   | NAME        | ns::f             | 0
            uprobe:./app:cpp::f              | UPROBE     | ./app      | ''   | NAME        | cpp::f            | 0
            kprobe:"f.isra.0"                | KPROBE     | ''         | ''   | NAME        | f.isra.0          | 0
            usdt:./app:"shop":"order"        | USDT       | ./app      | shop | NAME        | order             | 0
            uretprobe:./app:0x1130           | URETPROBE  | ./app      | ''   | ADDRESS     | ''                | 4400
            uprobe:./app:+0x130              | UPROBE     | ./app      | ''   | FILE_OFFSET | ''                | 304
            usdt:/a:b/app:shop:order         | USDT       | /a:b/app   | shop | NAME        | order             | 0
            usdt:/a:b/app:order              | USDT       | /a:b/app   | *    | NAME        | order             | 0
            tracepoint:9p:9p_client_req      | TRACEPOINT | 9p         | ''   | NAME        | 9p_client_req     | 0
            ftrace:vfs_*                     | FTRACE     | ''         | ''   | NAME        | vfs_*             | 0
            """)
    void readsEveryForm(
            String text, ProbeKind kind, String object, String provider, Place place, String name, long number) {
        assertThat(ProbeSpec.parse(text))
                .isEqualTo(new ProbeSpec(kind, text, object, provider, place, name, number, null));
    }

    @Test
    void separatesTheArgumentList() {
        ProbeSpec spec = ProbeSpec.parse(" uprobe:./app:main.(*T).M( fd : s32, U64,buf:ptr) ");
        assertThat(spec.probe()).isEqualTo("uprobe:./app:main.(*T).M");
        assertThat(spec.parameters())
                .containsExactly(
                        new Parameter("fd", ValueType.S32),
                        new Parameter("arg1", ValueType.U64),
                        new Parameter("buf", ValueType.PTR));
        assertThat(ProbeSpec.parse("kprobe:f()").parameters()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            vfs_read                   | must start with one of kprobe:
            kprboe:vfs_read            | Did you mean kprobe
            kprobe:                    | write it as kprobe:[MODULE:]FUNCTION
            kprobe:a:b:c               | write it as
            uprobe:./app:""            | write it as
            uprobe:./app:"f            | lacks the closing quote
            uprobe:./app:ns::f(int)    | goes in double quotes
            kprobe:+4                  | write it as
            uprobe:./app               | write it as uprobe:FILE:FUNCTION
            tracepoint:sched_switch    | write it as tracepoint:SYSTEM:NAME
            kprobe:f+x                 | 'x'' is not a number'
            kprobe:f+-1                | is not a number
            kprobe:0x1ffffffffffffffff | up to 64 bits
            kprobe:vfs_*+4             | not a glob
            kretprobe:f+4              | leave out the offset
            kretprobe:f(a:s32)         | (retval:s32)
            kprobe:f(a:int)            | the types are s8
            kprobe:f(a:s8,)            | is not NAME:TYPE
            kprobe:f(a:s8,a:u8)        | two arguments are named a
            kprobe:f(a:s8              | lacks the closing
            tracepoint:a:b(x:s8)       | takes no argument list
            """)
    void saysWhatIsWrong(String text, String message) {
        assertThatThrownBy(() -> ProbeSpec.parse(text))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(message);
    }

    @Test
    void refusesWhatExceedsItsLimitsInAShortHarmlessMessage() {
        assertThatThrownBy(() -> ProbeSpec.parse("kprobe:" + "x".repeat(5000)))
                .message()
                .contains("limit of 4096")
                .hasSizeLessThan(400);
        assertThatThrownBy(() -> ProbeSpec.parse("kprobe:f(" + "s8,".repeat(12) + "s8)"))
                .hasMessageContaining("limit of 12");
        assertThatThrownBy(() -> ProbeSpec.parse("kprobe:a\033[2Jb"))
                .message()
                .contains("control character")
                .doesNotContain("\033");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "uprobe:\"/a:b\":ns::f+0x10(fd:s32,u8)",
                "usdt:/bin/a:p:n(x:u64)",
                "kr:mod:0x12(retval:s8)",
                "t:a:b*"
            })
    void survivesMutations(String good) throws Exception {
        Mutations.survive(
                good.getBytes(StandardCharsets.UTF_8),
                3000,
                UsageException.class,
                bytes -> ProbeSpec.parse(new String(bytes, StandardCharsets.UTF_8)));
    }
}
