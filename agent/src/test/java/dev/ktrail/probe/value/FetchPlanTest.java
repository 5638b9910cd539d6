package dev.ktrail.probe.value;

import static dev.ktrail.probe.FakeKernel.arguments;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.fact.EventDefinition.Argument;
import dev.ktrail.format.fact.EventDefinition.Bits;
import dev.ktrail.probe.FakeKernel;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.ProbeRequest;
import dev.ktrail.symbols.Binaries;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is asked of the kernel for the functions of signatures.c, which asserts the offsets that are expected here. */
class FetchPlanTest {
    private final FakeKernel kernel =
            new FakeKernel().write("proc/kallsyms", """
                    ffffffff81000ff0 T __pfx_run_job
                    ffffffff81001000 T run_job
                    ffffffff81001100 T by_parts
                    ffffffff81001200 T crowded
                    ffffffff81001300 T variadic
                    ffffffff81001400 T unlisted
                    ffffffff81001500 t renamed.isra.0
                    ffffffff81001600 T by_value
                    ffffffff82000000 D jiffies
                    """).write("tracing/dynamic_events", "");

    FetchPlanTest() {
        Binaries.copy(Binaries.btf(), kernel.root.resolve("sys/kernel/btf/vmlinux"));
    }

    private ProbePlan filtered(String probe, String filter) {
        return kernel.resolver()
                .resolve(List.of(new ProbeRequest(probe, filter)))
                .getFirst();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            kprobe:run_job(job->high)                  | S16 | =+10(%di):s16
            kprobe:run_job(job->high:u64)              | S16 | =+10(%di):s16
            kprobe:run_job(job->link.next->slots[2])   | S32 | =+48(+16(%di)):s32
            kprobe:run_job(job->users)                 | S32 | =+36(%di):s32
            kprobe:run_job(job->name)                  | STR | =+0(%di):string
            kprobe:run_job(job->link.label)            | PTR | =+24(%di):u64
            kprobe:run_job(job->link.label:str)        | STR | =+0(+24(%di)):string
            kprobe:run_job(x=-0x10(job->link.next))    | U64 | =-16(+16(%di)):u64
            kprobe:crowded(two.b)                      | S64 | =+16(%sp):s64
            kprobe:crowded(g)                          | S32 | =+24(%sp):s32
            kprobe:variadic(arg7:u16)                  | U16 | =+16(%sp):u16
            kprobe:unlisted+9(x=+4(%rbx):u8)           | U8  | =+4(%bx):u8
            kprobe:renamed.isra.0(s:str)               | STR | =+0(%di):string
            """)
    void findsAValueAndItsType(String probe, String type, String fetch) {
        ProbePlan plan = kernel.plan(probe);
        assertThat(plan.definition().arguments().getFirst().type()).hasToString(type);
        assertThat(plan.definitionBody("f")).contains(fetch + " ");
    }

    @Test
    void bitFieldsKeepTheirPlaceAndSign() {
        ProbePlan plan = kernel.plan("kprobe:run_job(job->mode,job->step)");
        assertThat(plan.definitionBody("f")).contains("=+33(%di):u16", "=+34(%di):s8");
        assertThat(plan.definition().arguments())
                .extracting(Argument::bits)
                .containsExactly(new Bits(5, 6), new Bits(3, 4));
        assertThat(new Bits(3, 4).extract(0b0111_0111, true)).isEqualTo(-2);
        ProbePlan negative = filtered("kprobe:run_job(job->step)", "step == -2");
        assertThat(negative.definitionBody("f")).contains("=+34(%di):b4@3/8");
        assertThat(negative.filter()).endsWith(" == 14)");
    }

    @Test
    void structsPassedByValueShiftNothing() {
        ProbePlan parts = kernel.plan("kprobe:by_parts(odd,odd.last,two.b,tight.value,after)");
        assertThat(arguments(parts)).containsExactly("odd:U64@5", "last:S8@5", "b:S64@3", "value:S32@?", "after:S32@?");
        assertThat(parts.definition().arguments())
                .extracting(Argument::bits)
                .startsWith(new Bits(0, 24), new Bits(16, 8));
        assertThat(arguments(kernel.plan("kprobe:crowded(f)"))).containsExactly("f:S32@17");
    }

    @Test
    void aPositionThatHoldsSomethingElseIsNullAndSaysWhy() {
        ProbePlan plan = kernel.plan("kprobe:run_job(fd:s32,n:u64,extra:u8)");
        assertThat(arguments(plan)).containsExactly("fd:S32@?", "n:S32@4", "extra:U8@?");
        assertThat(plan.warnings())
                .satisfiesExactly(
                        warning -> assertThat(warning).contains("fd will be unknown", "struct job *"),
                        warning -> assertThat(warning).contains("extra will be unknown", "takes 2 arguments"));
        assertThat(arguments(kernel.plan("kprobe:renamed(unused:s32,used:s32)")))
                .containsExactly("unused:S32@?", "used:S32@?");
        assertThat(kernel.plan("kretprobe:renamed").definition().result().register())
                .isNull();
    }

    @Test
    void onlyMemoryAndTestsOfArgumentsNeedADefinition() {
        assertThat(kernel.plan("kprobe:run_job(urgent,job)").needsDefinition()).isFalse();
        String general = "comm == \"urgent > 1\" && common_pid!=1";
        assertThat(filtered("kprobe:run_job", general))
                .matches(plan -> !plan.needsDefinition() && general.equals(plan.filter()));
        ProbePlan tested = filtered("kprobe:run_job", "!(urgent>-0x10)||cpu == 1");
        assertThat(tested.definitionBody("run_job")).isEqualTo("run_job f0=%si:s32");
        assertThat(tested.filter()).isEqualTo("!((f0 > -16))||cpu == 1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            kprobe:run_job(job->nmae)         |                | Did you mean name?
            kprobe:run_job(urgnet)            |                | it has job, urgent
            kprobe:run_job(urgent,other:u8)   |                | no parameter other
            kprobe:run_job(urgent:str)        |                | declared as int, and no pointer
            kprobe:run_job(job:str)           |                | which is no string
            kprobe:run_job(job->slots[3])     |                | has no element 3
            kprobe:run_job(x=%xmm0:u8)        |                | no general register
            kprobe:run_job(x=arg64:u8)        |                | there is no arg64
            kprobe:unlisted(arg0->x)          |                | Read at an offset
            kprobe:unlisted(count)            |                | names come from BTF
            kretprobe:run_job(job->name)      |                | only retval is left
            kprobe:__pfx_run_job              |                | would never fire
            kprobe:run_job(job->link.next->link.next->link.next->link.next->link.next->link.next->link.next->link.next->link.next->link.next->link.next->link.next->low) | | limit of 63
            kprobe:run_job(job->mode)         | mode == 64     | number of 6 bits
            kprobe:run_job(job->step)         | step < 0       | use ==
            kprobe:run_job(job->name)         | name > 3       | text in quotes
            kprobe:run_job                    | job == "x"     | list it as job:str
            kprobe:by_value                   | two == 1       | it is unknown
            """)
    void refusesWhatCannotBeRight(String probe, String filter, String message) {
        assertThatThrownBy(() -> filtered(probe, filter))
                .isInstanceOf(KtrailException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            (x=+0(arg0) y=@jiffies:u8) | is not NAME:TYPE
            (x=$comm:str)              | is not NAME:TYPE
            (x=arg0#:u8)               | is not NAME:TYPE
            (x=+0(arg0):u8:u8)         | is not NAME:TYPE
            (a b=arg0:u8)              | is not NAME:TYPE
            (x=+4294967296(arg0):u8)   | beyond the limit
            (x=+8(arg0):u32            | lacks the closing
            (x=+8(arg0)                | lacks the closing
            """)
    void textThatIsNoValueNeverReachesADefinition(String list, String message) {
        assertThat(kernel.refusal("kprobe:unlisted" + list)).contains(message);
    }

    @Test
    void refusesALayoutThatItDidNotForesee() {
        ProbePlan plan = filtered("kprobe:run_job", "urgent > 1");
        String format = "name: probe1\nID: 77\nformat:\n\tfield:s32 f0;\toffset:%d;\tsize:4;\tsigned:1;\n";
        assertThat(plan.idIn(format.formatted(16))).isEqualTo(77);
        assertThatThrownBy(() -> plan.idIn(format.formatted(24))).hasMessageContaining("lays out");
    }

    @Test
    void knowsTheSwitchesThatSilenceAProbe() {
        kernel.write("proc/sys/kernel/ftrace_enabled", "0\n");
        assertThat(kernel.resolver().silence(kernel.plan("kprobe:run_job")).orElseThrow())
                .contains("ftrace_enabled");
        assertThat(kernel.resolver().silence(kernel.plan("kprobe:run_job+9"))).isEmpty();
    }
}
