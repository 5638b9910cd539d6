package dev.ktrail.probe.user;

import static dev.ktrail.probe.Samples.options;
import static dev.ktrail.symbols.Binaries.app;
import static dev.ktrail.symbols.Binaries.copy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.probe.Samples;
import dev.ktrail.symbols.Binaries;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** User probes on this machine's kernel, in programs that the test builds. */
@Tag("slow")
class UserProbesIT {
    private final Path directory = Scratch.directory("probes");

    private Result record(List<String> options, String script) {
        return Ktrail.command("record", "-o", "rec", options, "--", "sh", "-ec", script)
                .env("LD_LIBRARY_PATH", directory.resolve("lib"))
                .in(directory)
                .run()
                .ok();
    }

    private Samples samples() {
        return Samples.decode(directory.resolve("rec"));
    }

    private Running recorder(Object... args) {
        return Ktrail.command("record", "-o", "rec", args).in(directory).start().awaitRecording();
    }

    /** Runs a script that reads the named FIFO, which {@link #send} writes. */
    private Running fedBy(String fifo, String command) {
        Running running = Command.shell("mkfifo \"$1\"; exec " + command + " <> \"$1\"", fifo)
                .in(directory)
                .start();
        running.awaitStdout("ready");
        return running;
    }

    private void send(String fifo, int number) {
        Command.shell("echo \"$2\" 1<> \"$1\"", fifo, number)
                .in(directory)
                .run()
                .ok();
    }

    private void call(Running app, String fifo, int number) {
        send(fifo, number);
        app.awaitStdout("done " + number);
    }

    @Test
    void hitsTheRightInstructionWhateverMadeTheFile() {
        List<String> targets = new ArrayList<>();
        for (String linker : List.of("bfd", "gold", "lld")) {
            copy(app("-fuse-ld=" + linker), directory.resolve("bin/" + linker));
            copy(app("-fuse-ld=" + linker, "-no-pie"), directory.resolve("bin/" + linker + "-fixed"));
            targets.addAll(List.of("bin/" + linker + ":hot", "bin/" + linker + "-fixed:hot"));
        }
        Path lld = app("-fuse-ld=lld");
        Command.shell("""
                objcopy --only-keep-debug "$1" linked.debug; objcopy -S --add-gnu-debuglink=linked.debug "$1" bin/linked
                mkdir bin/.debug; mv linked.debug bin/.debug; strip -o bin/address "$1"; strip -o bin/offset "$1"
                """, lld).in(directory).run().ok();
        Binaries.Code hot = Binaries.objdump(lld, "hot");
        targets.addAll(List.of(
                "bin/linked:hot",
                "bin/address:0x" + Long.toHexString(hot.address()),
                "bin/offset:+" + hot.fileOffset()));
        copy(Binaries.library("-s"), directory.resolve("lib/libshared.so.1"));
        copy(Binaries.client(), directory.resolve("client"));
        copy(Binaries.go("-w"), directory.resolve("gopher"));
        String inside = "uprobe:bin/lld:hot+" + hot.instructionOffsets().get(1);
        List<String> probes = new ArrayList<>(options(
                inside,
                "uprobe:bin/bfd:hot*",
                "uprobe:bin/bfd:scaled",
                "uretprobe:libshared:shared_add",
                "uprobe:./gopher:main.work(a:s64,b:s64,c:s64)",
                "uprobe:./gopher:main.(*counter).Add(c:ptr,n:s64)"));
        targets.forEach(target ->
                probes.addAll(options("uprobe:" + target + "(a:s32,b:s64)", "uretprobe:" + target + "(retval:s32)")));

        record(probes, "for app in bin/*; do $app 3; done; ./client; ./gopher");

        Samples samples = samples();
        for (String target : targets) {
            assertThat(samples.values("uprobe:" + target, "args"))
                    .as(target)
                    .containsExactly(Map.of("a", 0L, "b", -7L), Map.of("a", 1L, "b", -7L), Map.of("a", 2L, "b", -7L));
            assertThat(samples.values("uretprobe:" + target, "retval"))
                    .as(target)
                    .containsExactly(-7L, -6L, -5L);
        }
        assertThat(samples.of(inside)).hasSize(3);
        assertThat(samples.values("uprobe:bin/bfd:hot*", "function"))
                .as("hot itself is attached once")
                .containsExactly("hot_too");
        assertThat(samples.values("uprobe:bin/bfd:scaled", "function")).containsExactly("scaled.constprop.0");
        assertThat(samples.values("uretprobe:libshared:shared_add", "retval")).containsExactlyInAnyOrder(42L, 52L);
        assertThat(samples.values("uprobe:./gopher:main.work", "args"))
                .containsExactly(Map.of("a", 11L, "b", 22L, "c", 33L));
        assertThat(samples.argument("uprobe:./gopher:main.(*counter).Add", "n")).containsExactly(66L);
    }

    @Test
    void usdtRaisesItsSemaphoreAndRecordsItsArguments() {
        Map<String, Path> binaries = Map.of(
                "bfd", Binaries.usdt("-fuse-ld=bfd", "-no-pie"),
                "gold", Binaries.usdt("-fuse-ld=gold"),
                "lld", Binaries.usdt("-fuse-ld=lld", "-Wl,-z,separate-loadable-segments"),
                "shadowed", Binaries.usdt("-fuse-ld=lld"));
        List<String> names = List.of("bfd", "gold", "lld");
        List<String> probes = new ArrayList<>(options("usdt:./bfd:shop:twice", "usdt:./bfd:shop:stored"));
        binaries.forEach((name, binary) -> {
            copy(binary, directory.resolve(name));
            probes.addAll(options("usdt:./" + name + ":shop:order"));
        });

        Result result = record(probes, "./bfd; ./gold; ./lld");

        assertThat(result.lines()).hasSize(3).containsOnly("semaphore 1");
        assertThat(result.stderr().lines())
                .filteredOn(line -> line.contains("shares a page"))
                .singleElement()
                .asString()
                .contains("./shadowed");
        assertThat(Command.of(directory.resolve("bfd")).run().stdout()).isEqualTo("semaphore 0\n");
        Samples samples = samples();
        for (String name : names) {
            assertThat(samples.values("usdt:./" + name + ":shop:order", "args"))
                    .as(name)
                    .hasSize(3)
                    .endsWith(Map.of("arg0", -3L, "arg1", 15_000_000_000L, "arg2", -2L, "arg3", -5L));
        }
        assertThat(samples.argument("usdt:./bfd:shop:twice", "arg0")).containsExactly(1L, 2L);
        assertThat(samples.argument("usdt:./bfd:shop:stored", "arg0")).containsExactly(99L);
    }

    @Test
    void stacksDecodeWithTheBinariesDeleted() throws IOException {
        Path library = copy(Binaries.library(), directory.resolve("lib/libshared.so.1"));
        Path client = copy(Binaries.client(), directory.resolve("client"));
        Path anonymous = copy(Binaries.client("-no-pie", "-Wl,--build-id=none"), directory.resolve("anonymous"));

        record(List.of("--stacks", "-e", "uprobe:libshared:shared_inner"), "./client; ./anonymous");
        for (Path binary : List.of(library, client, anonymous)) {
            Files.delete(binary);
        }

        List<Map<String, Object>> hits = samples().all();
        assertThat(hits).hasSize(8).allSatisfy(UserProbesIT::assertClientStack);
        assertThat(Json.maps(hits.getLast().get("stack")))
                .extracting(frame -> frame.get("module"))
                .containsSubsequence(library.toString(), anonymous.toString());
    }

    /** Kernels before 6.12 leave out the direct caller at a function's first instruction, where no frame exists yet. */
    private static void assertClientStack(Map<String, Object> hit) {
        assertThat(Json.maps(hit.get("stack")))
                .extracting(frame -> frame.get("symbol"))
                .startsWith("shared_inner")
                .containsSequence("middle", "outer", "main");
    }

    @Test
    void pathsLibrariesAndStacksResolveInTheProcesssMountNamespace() {
        copy(Binaries.library("-O0"), directory.resolve("inside/lib/libshared.so.1"));
        copy(Binaries.client(), directory.resolve("inside/client"));
        // Our own namespace has other files at the same paths.
        copy(Binaries.library(), directory.resolve("mount/lib/libshared.so.1"));
        copy(app(), directory.resolve("mount/client"));
        Path mount = directory.resolve("mount");
        Command.of("ln", "-s", mount.resolve("client"), directory.resolve("link"))
                .run()
                .ok();
        String outer = "uprobe:" + directory.resolve("link") + ":outer";
        try (Running client = fedBy("input", "unshare -m sh -c 'mount --bind inside mount; exec mount/client wait'");
                Running recorder = recorder(
                        "--pid",
                        client.pid(),
                        "--stacks",
                        options(outer + "(a:s64)", "uprobe:libshared:shared_inner"))) {
            send("input", 1);
            client.await().ok();
            recorder.stop().ok();
        }
        Samples samples = samples();
        assertThat(samples.argument(outer, "a")).containsExactlyInAnyOrder(40L, 50L);
        assertThat(samples.of("uprobe:libshared:shared_inner")).hasSize(4).allSatisfy(UserProbesIT::assertClientStack);
    }

    @Test
    void anUpgradeIsFollowedWhileOldProcessesStayCovered() {
        copy(app(), directory.resolve("app"));
        try (Running old = fedBy("old", "./app -");
                Running recorder = recorder(options("uprobe:./app:hot(a:s32)"))) {
            call(old, "old", 101);
            Command.shell("cp \"$1\" next; mv next app", app("-DPADDING"))
                    .in(directory)
                    .run()
                    .ok();
            try (Running upgraded = fedBy("new", "./app -")) {
                Await.until(
                        "the new file's probe", () -> Samples.resumed(directory.resolve("rec"), "uprobe:./app:hot"));
                call(upgraded, "new", 202);
                call(old, "old", 303);
            }
            recorder.stop().ok();
        }
        assertThat(samples().argument("uprobe:./app:hot", "a")).containsExactly(101L, 202L, 303L);
    }

    @Test
    void aRefusedProbeRunsNothingAndShowsNoStackTrace() {
        Result result = Ktrail.command(
                        "record",
                        "-o",
                        "rec",
                        "-e",
                        "uretprobe:" + Binaries.go("-w") + ":main.work",
                        "--",
                        "touch",
                        "ran")
                .in(directory)
                .run()
                .expect(125);
        assertThat(result.stderr()).contains("Go program", "--force").hasLineCount(1);
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void listsWhatNmListsInAFormThatRecordTakes() {
        Path binary = Binaries.usdt();
        List<String> expected = Command.shell(
                        "readelf -sW \"$1\" | awk -v file=\"$1\" '$4 == \"FUNC\" && $7 != \"UND\" { print \"uprobe:\" file \":\" $8 }'",
                        binary)
                .run()
                .ok()
                .lines();
        assertThat(Ktrail.run("list", "uprobe:" + binary).ok().lines())
                .isSorted()
                .containsExactlyInAnyOrderElementsOf(expected);
        List<Map<String, Object>> probes = Ktrail.json("list", "usdt:" + binary);
        assertThat(probes)
                .extracting(probe -> probe.get("probe"))
                .containsExactly(
                        "usdt:" + binary + ":shop:order",
                        "usdt:" + binary + ":shop:stored",
                        "usdt:" + binary + ":shop:twice");
        assertThat(Json.maps(probes.getFirst().get("args")))
                .extracting(argument -> argument.get("type"))
                .containsExactly("s32", "u64", "s8", "s32");
    }
}
