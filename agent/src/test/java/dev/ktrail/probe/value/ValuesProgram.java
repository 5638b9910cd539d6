package dev.ktrail.probe.value;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.probe.Samples;
import dev.ktrail.testing.Programs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The probes on values.c, and what they must record on any kernel. */
final class ValuesProgram {
    private ValuesProgram() {}

    static Path build(String... flags) {
        return Programs.compileC("probes/values.c", flags);
    }

    /** For a build with {@code -O2}. */
    static List<String> options(String file) {
        String at = "uprobe:" + file + ":";
        List<String> options = new ArrayList<>(Samples.options(
                at + "handle(name:str,fd:s32)",
                at + "serve(id=+8(arg0):u32,delta=+12(arg0):s16,tag=+14(arg0):str,path=+0(+24(arg0)):str,"
                        + "letter=+1(+24(arg0)):u8,ratio=+32(arg0):f64,who=arg1:str)",
                at + "peek(word=+0(arg0):u64)",
                at + "many(s32,s32,s32,s32,s32,f:s32,g:s32,h:str)",
                at + "mixed(x:f64,n:s32)",
                at + "scaled(factor:s64,value:s64)",
                at + "greet(known:s32)",
                "uretprobe:" + file + ":greet(retval:str)",
                "usdt:" + file + ":shop:order",
                "usdt:" + file + ":shop:named(path:str)",
                "usdt:" + file + ":shop:odd",
                at + "pick(name:str,size:s32,id=+8(arg2):u32,path=+0(+24(arg2)):str)"));
        options.addAll(List.of("--filter", "name ~ \"ke*\" && size > 4096 && (id == 42 || path != \"/etc/motd\")"));
        return options;
    }

    static void check(Samples samples, String file) {
        String at = "uprobe:" + file + ":";
        assertThat(samples.argument(at + "handle", "fd")).containsExactly(-1L, 2L, 3L, 4L, 5L);
        assertThat(samples.argument(at + "handle", "name"))
                .startsWith("alpha", "", null, "a\"b\n\033[2J")
                .last()
                .asString()
                .matches("x+…");
        assertThat(arguments(samples, at + "serve"))
                .containsExactly(
                        "{id=42, delta=-3, tag=inline, path=/etc/motd, letter=101, ratio=0.25, who=first}",
                        "{id=null, delta=null, tag=null, path=null, letter=null, ratio=null, who=second}");
        assertThat(samples.argument(at + "peek", "word")).containsExactly(7L, null, null);
        assertThat(arguments(samples, at + "many")).singleElement().asString().endsWith("f=6, g=-7, h=eighth}");
        assertThat(arguments(samples, at + "mixed")).containsExactly("{x=null, n=9}");
        assertThat(arguments(samples, at + "scaled")).hasSize(2).containsOnly("{factor=null, value=null}");
        assertThat(samples.values("uretprobe:" + file + ":greet", "retval")).containsExactly("hello", null);
        assertThat(samples.values("uretprobe:" + file + ":greet", "duration_ns"))
                .doesNotContainNull();
        assertThat(arguments(samples, "usdt:" + file + ":shop:order"))
                .containsExactly("{arg0=7, arg1=-11, arg2=-3, arg3=3, arg4=2.5}");
        assertThat(arguments(samples, "usdt:" + file + ":shop:named")).containsExactly("{path=/etc/motd}");
        assertThat(arguments(samples, "usdt:" + file + ":shop:odd"))
                .containsExactly("{arg0=254, arg1=-2, arg2=null, arg3=null, arg4=null, arg5=2, arg6=null}");
        assertThat(arguments(samples, at + "pick")).containsExactly("{name=keep, size=5000, id=42, path=/etc/motd}");
    }

    static List<String> arguments(Samples samples, String probe) {
        return samples.values(probe, "args").stream().map(String::valueOf).toList();
    }
}
