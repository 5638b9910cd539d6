package dev.ktrail.probe.user;

import static dev.ktrail.probe.FakeKernel.arguments;
import static dev.ktrail.symbols.Binaries.app;
import static dev.ktrail.symbols.Binaries.objdump;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.probe.FakeKernel;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.ProbeResolver;
import dev.ktrail.probe.Replacement;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.symbols.Binaries;
import dev.ktrail.symbols.Binaries.Code;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UserProbesTest {
    private static final ResolveOptions FORCE = new ResolveOptions(0, null, true, false);

    private final FakeKernel kernel = new FakeKernel();

    private final Path directory = Scratch.directory("probes");

    private long offset(Path binary, String target) {
        return kernel.plan("uprobe:" + binary + ":" + target).attr().config2();
    }

    private String refusal(Path binary, String target) {
        return kernel.refusal("uprobe:" + binary + ":" + target);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld"})
    void findsTheFileOffsetThatObjdumpShows(String linker) {
        for (Path binary : List.of(app(linker), app(linker, "-no-pie"))) {
            Code hot = objdump(binary, "hot");
            assertThat(offset(binary, "hot")).isEqualTo(hot.fileOffset());
            assertThat(offset(binary, "0x" + Long.toHexString(hot.address()))).isEqualTo(hot.fileOffset());
            assertThat(offset(binary, "+" + hot.fileOffset())).isEqualTo(hot.fileOffset());
        }
        Path library = Binaries.library(linker);
        assertThat(offset(library, "shared_add"))
                .isEqualTo(objdump(library, "shared_add").fileOffset());
    }

    @Test
    void takesANumberBelowAFixedLoadAddressAsAFileOffset() {
        Path binary = app("-fuse-ld=bfd", "-no-pie");
        ProbePlan plan =
                kernel.plan("uprobe:" + binary + ":" + objdump(binary, "hot").fileOffset());
        assertThat(plan.definition().function()).isEqualTo("hot");
        assertThat(refusal(binary, "0x10")).contains("not in the code");
    }

    @Test
    void acceptsExactlyTheOffsetsThatStartAnInstruction() {
        Code hot = objdump(app(), "hot");
        for (long offset :
                LongStream.rangeClosed(0, hot.instructionOffsets().getLast()).toArray()) {
            if (hot.instructionOffsets().contains(offset)) {
                assertThat(offset(app(), "hot+" + offset)).isEqualTo(hot.fileOffset() + offset);
            } else {
                assertThat(refusal(app(), "hot+" + offset)).contains("inside the instruction");
                assertThat(refusal(app(), Long.toString(hot.address() + offset)))
                        .contains("inside the instruction");
            }
        }
        assertThat(refusal(app(), "hot+4000")).contains("past the end of hot");
    }

    @Test
    void refusesAReturnProbeWhereTheStackHoldsNoReturnAddress() {
        Code hot = objdump(app(), "hot");
        assertThat(kernel.refusal("uretprobe:" + app() + ":"
                        + (hot.address() + hot.instructionOffsets().get(1))))
                .contains("no return address");
        assertThat(kernel.refusal("uretprobe:" + app() + ":_start")).contains("no return address");
        assertThat(kernel.plans("uretprobe:" + app() + ":*"))
                .extracting(plan -> plan.definition().function())
                .contains("hot")
                .doesNotContain("_start", "pick");
    }

    @Test
    void saysWhyASymbolWillNotDo() {
        assertThat(refusal(app(), "hto")).contains("no function hto", "Did you mean hot?");
        assertThat(refusal(app(), "pick")).contains("ifunc", "pick_plain");
        assertThat(refusal(app(), "puts")).contains("only imports puts", "libc.so.6");
        assertThat(refusal(app(), "calls")).contains("is data");
        assertThat(refusal(app(), "puts@plt")).contains("stub", "probe puts in the file that defines it");
    }

    @Test
    void probesEveryStaticFunctionOfANameOrThatOfOneSourceFile() {
        List<Long> twins = Command.shell("nm -n \"$1\" | sed -n 's/ t twin$//p'", app()).run().ok().lines().stream()
                .map(address -> offset(app(), "0x" + address))
                .toList();
        List<ProbePlan> plans = kernel.plans("uprobe:" + app() + ":twin");
        assertThat(plans).extracting(plan -> plan.attr().config2()).hasSize(2).isEqualTo(twins);
        assertThat(plans.getFirst().warnings()).singleElement().asString().contains(":twin@app.c", ":twin@twin.c");
        assertThat(List.of(offset(app(), "twin@app.c"), offset(app(), "twin@twin.c")))
                .isEqualTo(twins);
        assertThat(refusal(app(), "twin+4")).contains("ambiguous", ":twin@app.c");
        assertThat(refusal(app(), "twin@other.c")).contains("it has twin@app.c, twin@twin.c");
    }

    @Test
    void findsRenamedFunctionsAndGlobs() {
        assertThat(offset(app(), "scaled"))
                .isEqualTo(objdump(app(), "scaled.constprop.0").fileOffset());
        assertThat(kernel.plans("uprobe:" + app() + ":hot*"))
                .extracting(plan -> plan.definition().function())
                .containsExactlyInAnyOrder("hot", "hot_too");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld"})
    void takesTheDefaultVersionAndPointsToTheOld(String linker) {
        Path full = Binaries.library(linker);
        for (Path library : List.of(full, Binaries.library(linker, "-s"))) {
            ProbePlan plan = kernel.plan("uprobe:" + library + ":versioned");
            assertThat(plan.attr().config2()).isEqualTo(offset(full, "versioned_new"));
            assertThat(plan.warnings().getFirst()).contains("older version").endsWith(":versioned@V1");
            assertThat(offset(library, "versioned@V1")).isEqualTo(offset(full, "versioned_old"));
            assertThat(offset(library, "versioned@V2")).isEqualTo(offset(full, "versioned_new"));
            assertThat(offset(library, "versioned@@V2")).isEqualTo(offset(full, "versioned_new"));
            assertThat(refusal(library, "versioned@@V1")).contains("versioned@V1", "versioned@@V2");
        }
    }

    @Test
    void aStrippedFileStillHasItsExportsAndItsAddresses() {
        Path stripped = Binaries.library("-s");
        assertThat(offset(stripped, "shared_add"))
                .isEqualTo(objdump(Binaries.library(), "shared_add").fileOffset());
        assertThat(refusal(stripped, "shared_inner")).contains("stripped", "give an address");
        Code inner = objdump(Binaries.library(), "shared_inner");
        ProbePlan plan = kernel.plan("uprobe:" + stripped + ":" + inner.address());
        assertThat(plan.attr().config2()).isEqualTo(inner.fileOffset());
        assertThat(plan.warnings()).singleElement().asString().contains("not checked");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sha1", "none"})
    void usesADebugFileOnlyIfItIsOfTheSameBuild(String buildId) {
        Path full = app("-fuse-ld=lld", "-Wl,--build-id=" + buildId);
        Command.shell("""
                mkdir .debug; objcopy --only-keep-debug "$1" .debug/app.debug
                objcopy --strip-all --add-gnu-debuglink=.debug/app.debug "$1" app
                """, full).in(directory).run().ok();
        assertThat(offset(directory.resolve("app"), "hot"))
                .isEqualTo(objdump(full, "hot").fileOffset());
        assertThat(refusal(directory.resolve(".debug/app.debug"), "hot")).contains("holds no code");
        Command.of("objcopy", "--only-keep-debug", app("-DPADDING"), ".debug/app.debug")
                .in(directory)
                .run()
                .ok();
        assertThat(refusal(directory.resolve("app"), "hot")).contains("no debug file of the same build");
    }

    @Test
    void goGetsItsOwnRegistersAndNoReturnProbeUnlessForced() {
        Path gopher = Binaries.go("-w");
        assertThat(offset(gopher, "main.(*counter).Add"))
                .isEqualTo(objdump(gopher, "main.(*counter).Add").fileOffset());
        assertThat(arguments(kernel.plan("uprobe:" + gopher + ":main.work(s64,s64,s64)")))
                .containsExactly("arg0:S64@0", "arg1:S64@1", "arg2:S64@2");
        assertThat(kernel.refusal("uretprobe:" + gopher + ":main.work")).contains("Go program", "crashes", "--force");
        assertThat(kernel.with(FORCE).plan("uretprobe:" + gopher + ":main.work").warnings())
                .singleElement()
                .asString()
                .contains("forced");
    }

    @Test
    void saysWhatIsWrongWithAFile() throws IOException {
        byte[] whole = Files.readAllBytes(app());
        for (int length : new int[] {4, 63, 200, 5000, whole.length - 1}) {
            assertThat(refusal(Files.write(directory.resolve("cut"), Arrays.copyOf(whole, length)), "hot"))
                    .contains("cut short");
        }
        assertThat(refusal(Files.writeString(directory.resolve("empty"), ""), "f"))
                .contains("is empty");
        assertThat(refusal(Files.writeString(directory.resolve("script"), "#!/bin/sh\n"), "f"))
                .contains("is a script");
        assertThat(refusal(Programs.resource("probes/app.c"), "f")).contains("not an ELF file");
        assertThat(refusal(Programs.compileC("probes/twin.c", "-c"), "f")).contains("neither an executable nor");
        whole[4] = 1;
        assertThat(refusal(Files.write(directory.resolve("narrow"), whole), "hot"))
                .contains("not for 64-bit x86");
        assertThat(refusal(directory, "f")).contains("is a directory");
        assertThat(refusal(directory.resolve("absent"), "f")).contains("no such file");
        Command.of("mkfifo", directory.resolve("fifo")).run().ok();
        assertThat(refusal(directory.resolve("fifo"), "f")).contains("not a regular file");
    }

    @Test
    void usdtHasItsSitesSemaphoreAndDeclaredArguments() {
        Path binary = Binaries.usdt("-fuse-ld=bfd", "-no-pie");
        ProbePlan order = kernel.plan("usdt:" + binary + ":shop:order");
        long semaphore =
                Long.parseLong(Command.shell("""
                read -r _ _ _ start _ offset _ < <(objdump -h "$1" | grep -F ' .probes ')
                echo $((0x$(nm "$1" | sed -n 's/ D shop_order_semaphore//p') - 0x$start + 0x$offset))
                """, binary).run().ok().stdout().strip());
        assertThat(order.attr().config()).isEqualTo(semaphore << 32);
        assertThat(arguments(order)).containsExactly("arg0:S32@5", "arg1:U64@4", "arg2:S8@3", "arg3:S32@$-5");
        assertThat(arguments(kernel.plan("usdt:" + binary + ":order(id:s64,price:ptr)")))
                .containsExactly("id:S32@5", "price:PTR@4");
        assertThat(kernel.plans("usdt:" + binary + ":shop:twice"))
                .flatExtracting(FakeKernel::arguments)
                .containsExactly("arg0:S32@$1", "arg0:S32@$2");
        assertThat(kernel.plan("usdt:" + binary + ":shop:stored").warnings())
                .singleElement()
                .asString()
                .contains("arg0 will be unknown", "tracefs");
        assertThat(kernel.refusal("usdt:" + binary + ":shop:stored(s8,s8)")).contains("declares 1");
        assertThat(kernel.refusal("usdt:" + binary + ":shop:ordre")).contains("Did you mean shop:order?");
        assertThat(kernel.refusal("usdt:" + app() + ":a:b")).contains("no USDT probes");
    }

    @Test
    void saysWhichOfSeveralLibrariesAShortNameGot() {
        Path client = Binaries.copy(Binaries.client(), directory.resolve("client"));
        Path needed = Binaries.copy(Binaries.library(), directory.resolve("lib/libshared.so.1"));
        kernel.with(new ResolveOptions(0, client.toString(), false, false));
        assertThat(kernel.plan("uprobe:libshared:shared_add").warnings()).isEmpty();
        Path other = Binaries.copy(Binaries.library(), directory.resolve("lib/libshared.so.2"));
        assertThat(kernel.plan("uprobe:libshared:shared_add").warnings())
                .singleElement()
                .asString()
                .contains("probing " + needed + ", and not " + other);
        assertThat(kernel.refusal("uprobe:*:shared_add")).contains("add --pid");
    }

    @Test
    void oneFileUnderTwoNamesAttachesOnce() throws IOException {
        Path link = Files.createSymbolicLink(directory.resolve("link"), app());
        assertThat(kernel.plans("uprobe:" + app() + ":hot", "uprobe:" + link + ":hot"))
                .hasSize(1);
    }

    @Test
    void followsAnUpgradeThroughEveryStateOfTheFile() throws IOException {
        Path binary = Binaries.copy(app(), directory.resolve("app"));
        ProbeResolver resolver = kernel.resolver();
        ProbePlan old = kernel.plan("uprobe:" + binary + ":hot");
        Files.createLink(directory.resolve("backup"), binary);
        assertThat(resolver.check(old)).isEmpty();

        Files.delete(binary);
        assertThat(resolver.check(old).orElseThrow())
                .matches(Replacement::oldStillFires)
                .extracting(Replacement::problem)
                .asString()
                .contains("no such file");
        byte[] upgraded = Files.readAllBytes(app("-DPADDING"));
        Files.write(binary, Arrays.copyOf(upgraded, 5000));
        assertThat(resolver.check(old).orElseThrow().problem()).contains("cut short");
        Files.write(binary, upgraded);
        Replacement replacement = resolver.check(old).orElseThrow();
        ProbePlan current = replacement.plans().getFirst();
        assertThat(replacement.oldStillFires()).isTrue();
        assertThat(current.attr().config2())
                .isEqualTo(objdump(binary, "hot").fileOffset())
                .isNotEqualTo(old.attr().config2());
        assertThat(current.identity()).isNotEqualTo(old.identity());
        assertThat(resolver.check(current)).isEmpty();

        Files.write(binary, Files.readAllBytes(app()));
        assertThat(resolver.check(current).orElseThrow().oldStillFires())
                .as("written over in place")
                .isFalse();
    }
}
