package dev.ktrail.probe.value;

import static dev.ktrail.probe.Samples.options;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.probe.Samples;
import dev.ktrail.symbols.Binaries;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Scratch;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The values of user probes on this machine's kernel, against programs that know their own. */
@Tag("slow")
class UserValuesIT {
    private final Path directory = Scratch.directory("values");

    private Result record(Path program, Object... options) {
        Binaries.copy(program, directory.resolve("app"));
        return Ktrail.command("record", "-o", "rec", options, "--", "./app")
                .in(directory)
                .run()
                .ok();
    }

    private Samples samples() {
        return Samples.decode(directory.resolve("rec"));
    }

    @Test
    void readsStringsOffsetsAndTheStackAndGivesNullForWhatFaults() {
        Result result = record(ValuesProgram.build("-O2"), ValuesProgram.options("./app"));
        ValuesProgram.check(samples(), "./app");
        assertThat(result.stderr()).contains("an indexed address", "floating-point register", "thread-local", "clone");
        assertThat(Ktrail.run("decode", directory.resolve("rec")).ok().stdout())
                .contains("name=\"alpha\", fd=-1", "name=?, fd=3", "\"a\\\"b\\u000a\\u001b[2J\"")
                .doesNotContain("\033");
        Path exported = directory.resolve("perf.data");
        Ktrail.run("export", directory.resolve("rec"), "--to", "perf", "-o", exported)
                .ok();
        ValuesProgram.check(Samples.decode(exported), "./app");
    }

    @Test
    void readsOperandsOnTheStackAndTheRegistersThatAreNamed() {
        record(
                ValuesProgram.build("-O0", "-no-pie"),
                options(
                        "usdt:./app:shop:order",
                        "uprobe:./app:handle+1(name:str,fd:s32,si=%esi:s32)",
                        "uprobe:./app:many(arg6:s32)"));
        Samples samples = samples();
        assertThat(ValuesProgram.arguments(samples, "usdt:./app:shop:order"))
                .containsExactly("{arg0=7, arg1=-11, arg2=-3, arg3=3, arg4=2.5}");
        assertThat(ValuesProgram.arguments(samples, "uprobe:./app:handle+1")).startsWith("{name=null, fd=null, si=-1}");
        assertThat(samples.argument("uprobe:./app:many", "arg6")).containsExactly(-7L);
    }

    @Test
    void followsBothOfGosConventions() {
        Path binary = directory.resolve("built");
        Command.of("go", "build", "-o", binary, ".")
                .in(Programs.resource("probes/conventions"))
                .env("GOCACHE", directory.resolve("cache"))
                .env("GOFLAGS", "-buildvcs=false")
                .env("GOPROXY", "off")
                .env("CGO_ENABLED", 0)
                .run()
                .ok();
        record(
                binary,
                options(
                        "uprobe:./app:main.greet(name:str,weight:f64,n:s64)",
                        "uprobe:./app:main.crowd(a:s64,s64,s64,s64,s64,s64,s64,h:s64,name:str,last:s64,spilt:s16)",
                        "uprobe:./app:main.add.abi0(small:s8,middle:s32,large:s64)"));
        Samples samples = samples();
        assertThat(ValuesProgram.arguments(samples, "uprobe:./app:main.greet"))
                .containsExactly("{name=gopher, weight=null, n=-4}", "{name=, weight=null, n=5}");
        assertThat(ValuesProgram.arguments(samples, "uprobe:./app:main.crowd"))
                .singleElement()
                .asString()
                .endsWith("h=8, name=stacked, last=9, spilt=-10}");
        assertThat(ValuesProgram.arguments(samples, "uprobe:./app:main.add.abi0"))
                .containsExactly("{small=-1, middle=2, large=3}");
    }

    @Test
    void argumentsThatLlvmMovedAreUnknownAndThoseThatItKeptAreRead() {
        Path binary = directory.resolve("built");
        Command.of("rustc", "-O", "-o", binary, Programs.resource("probes/rewritten.rs"))
                .run()
                .ok();
        String probe = "uprobe:./app:rewritten::";
        Result result = record(
                binary,
                options(
                        probe + "second(unused:s64,used:s64,di=%di:s64)",
                        probe + "measure(text:str)",
                        probe + "greet(name:str,times:s32,r9=%r9:u8)",
                        probe + "relay(name:str,times:s32)"));
        Samples samples = samples();
        assertThat(ValuesProgram.arguments(samples, probe + "second"))
                .containsExactly("{unused=null, used=null, di=222}");
        assertThat(ValuesProgram.arguments(samples, probe + "measure")).containsExactly("{text=null}");
        assertThat(samples.argument(probe + "greet", "name")).containsExactly("crab");
        assertThat(ValuesProgram.arguments(samples, probe + "relay")).containsExactly("{name=crab, times=4}");
        assertThat(result.stderr())
                .contains("second: unused, used will be unknown", "relay: the function is not exported");
    }

    @Test
    void showsAndFiltersASystemCallsArgumentsByTheirDeclaredTypes() {
        String lseek = "tracepoint:syscalls:sys_enter_lseek";
        List<String> filters = List.of("offset == -5", "offset < -5", "offset >= -5 && offset < 9", "offset > 0");
        record(
                ValuesProgram.build("-O2"),
                "-e",
                "tracepoint:syscalls:sys_enter_mkdirat",
                "--filter",
                "dfd == -100 || (dfd < -1 && dfd != -9)",
                filters.stream()
                        .flatMap(filter -> List.of("-e", lseek, "--filter", filter).stream())
                        .toList());
        Samples samples = samples();
        assertThat(samples.values("tracepoint:syscalls:sys_enter_mkdirat", "fields"))
                .extracting(fields -> Json.map(fields).get("dfd"))
                .containsExactly(-100L, -100L, -8L);
        assertThat(samples.values(lseek, "fields"))
                .extracting(fields -> Json.map(fields).get("offset"))
                .containsExactly(-6L, -5L, -5L, 7L, 7L);
    }

    @Test
    void withAReadOnlyTracefsRecordsRegistersAndRefusesTheRest() {
        Binaries.copy(ValuesProgram.build("-O2"), directory.resolve("app"));
        String script = "mount -o remount,bind,ro /sys/kernel/tracing; exec \"$0\" record -o rec \"$@\" -- ./app";
        List<Object> confined = List.of("unshare", "--mount", "sh", "-ec", script, Ktrail.executable());
        assertThat(Command.of(confined, "-e", "uprobe:./app:handle(name:str)")
                        .in(directory)
                        .run()
                        .expect(125)
                        .stderr())
                .contains("dynamic_events is not writable", "read-write");
        Result result = Command.of(confined, options("uprobe:./app:mixed(x:f64,n:s32)", "usdt:./app:shop:order"))
                .in(directory)
                .run()
                .ok();
        assertThat(result.stderr()).contains("will be unknown, since it is in memory");
        assertThat(samples().argument("uprobe:./app:mixed", "n")).containsExactly(9L);
        assertThat(ValuesProgram.arguments(samples(), "usdt:./app:shop:order").getFirst())
                .startsWith("{arg0=7, arg1=null");
    }
}
