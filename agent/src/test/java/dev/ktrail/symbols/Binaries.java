package dev.ktrail.symbols;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Scratch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The programs under resources/probes, built once a run, and what binutils say of them. */
public final class Binaries {
    private static final Map<String, Path> BUILT = new ConcurrentHashMap<>();

    private Binaries() {}

    public static Path app(String... flags) {
        return compile(
                "probes/app.c", flags, "-O2", Programs.resource("probes/twin.c").toString());
    }

    /** The library, whose soname is libshared.so.1. */
    public static Path library(String... flags) {
        String versions = "-Wl,-soname,libshared.so.1,--version-script=" + Programs.resource("probes/shared.map");
        return compile("probes/shared.c", flags, "-shared", "-fPIC", "-fno-omit-frame-pointer", versions);
    }

    /** A program that needs {@link #library}, and looks for it in the {@code lib} beside itself. */
    public static Path client(String... flags) {
        return compile(
                "probes/client.c", flags, "-fno-omit-frame-pointer", library().toString(), "-Wl,-rpath,$ORIGIN/lib");
    }

    public static Path usdt(String... flags) {
        return compile("probes/usdt.c", flags, "-O2");
    }

    public static Path go(String linkerFlags) {
        return goBuild(Programs.resource("probes/gopher.go"), "gopher", false, "-ldflags=" + linkerFlags);
    }

    /** The package under probes/growth. With {@code cgo}, the system's linker links it. */
    public static Path growth(boolean cgo, String... flags) {
        return goBuild(Programs.resource("probes/growth"), "growth", cgo, flags);
    }

    private static Path goBuild(Path source, String name, boolean cgo, String... flags) {
        Path cache = BUILT.computeIfAbsent("go cache", _ -> Scratch.directory("go"));
        boolean folder = Files.isDirectory(source);
        return build(
                name,
                List.of(cgo, List.of(flags)),
                binary -> Command.of("go", "build", flags, "-o", binary, folder ? "." : source)
                        .in(folder ? source : source.getParent())
                        .env("GOCACHE", cache)
                        .env("GO111MODULE", "off")
                        .env("CGO_ENABLED", cgo ? 1 : 0));
    }

    public static Path cxx(String... flags) {
        return build(
                "store",
                List.of(flags),
                binary -> Command.of(
                        "g++",
                        "-O1",
                        "-fno-omit-frame-pointer",
                        flags,
                        "-o",
                        binary,
                        Programs.resource("probes/store.cc")));
    }

    /** Stable compilers have no flag for the legacy mangling but the unstable one. */
    public static Path rust(String mangling) {
        return build(
                "ledger",
                mangling,
                binary -> Command.of(
                                "rustc",
                                "-Zunstable-options",
                                "-Csymbol-mangling-version=" + mangling,
                                "-Cforce-frame-pointers=yes",
                                "-o",
                                binary,
                                Programs.resource("probes/ledger.rs"))
                        .env("RUSTC_BOOTSTRAP", 1));
    }

    /** A stripped copy that keeps the symbols of {@code donor} in .gnu_debugdata, made as gdb's manual describes. */
    public static Path withMiniDebugInfo(Path full, Path donor) {
        return build(
                "mini",
                List.of(full, donor),
                binary -> Command.shell("""
                nm "$2" | awk '$2 ~ /^[Tt]$/ { print $3 }' > keep
                objcopy --only-keep-debug "$2" debug; objcopy -S --keep-symbols=keep debug; xz debug
                objcopy -S --add-section .gnu_debugdata=debug.xz "$1" "$3"
                """, full, donor, binary).in(binary.getParent()));
    }

    private static Path build(String name, Object variant, Function<Path, Command> command) {
        return BUILT.computeIfAbsent(name + " " + variant, _ -> {
            Path binary = Scratch.directory("build").resolve(name);
            command.apply(binary).run().ok();
            return binary;
        });
    }

    /** The BTF that gcc makes of signatures.c. */
    public static Path btf() {
        return BUILT.computeIfAbsent("btf", _ -> {
            Path object = Programs.compileC("probes/signatures.c", "-c", "-gbtf", "-O0");
            Path btf = object.resolveSibling("btf");
            Command.of("objcopy", "--dump-section", ".BTF=" + btf, object, "/dev/null")
                    .run()
                    .ok();
            return btf;
        });
    }

    /** Copies a file, making the folders above the copy. */
    public static Path copy(Path file, Path target) {
        Command.of("install", "-D", file, target).run().ok();
        return target;
    }

    /** A function, or any instruction of it, as objdump places it. */
    public record Code(long address, long fileOffset, List<Long> instructionOffsets) {}

    public static Code objdump(Path binary, String function) {
        String listing = Command.of("objdump", "-F", "--no-show-raw-insn", "--disassemble=" + function, binary)
                .run()
                .ok()
                .stdout();
        var head = Pattern.compile("(?m)^(\\w+) <.*> \\(File Offset: 0x(\\w+)\\):")
                .matcher(listing)
                .results()
                .findFirst()
                .orElseThrow();
        long address = Long.parseLong(head.group(1), 16);
        List<Long> offsets = new ArrayList<>();
        Pattern.compile("(?m)^ +(\\w+):\t")
                .matcher(listing)
                .results()
                .forEach(line -> offsets.add(Long.parseLong(line.group(1), 16) - address));
        return new Code(address, Long.parseLong(head.group(2), 16), offsets);
    }

    private static Path compile(String source, String[] flags, String... fixed) {
        return Programs.compileC(
                source, Stream.concat(Stream.of(fixed), Stream.of(flags)).toArray(String[]::new));
    }
}
