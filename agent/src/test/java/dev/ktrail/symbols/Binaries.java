package dev.ktrail.symbols;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Scratch;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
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
        return BUILT.computeIfAbsent("go " + linkerFlags, _ -> {
            Path binary = Scratch.directory("go").resolve("gopher");
            Command.of("go", "build", "-ldflags=" + linkerFlags, "-o", binary, Programs.resource("probes/gopher.go"))
                    .env("GOCACHE", binary.resolveSibling("cache"))
                    .env("GOPROXY", "off")
                    .env("CGO_ENABLED", 0)
                    .run()
                    .ok();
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
