package dev.ktrail.model.hooks;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Scratch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The BPF loader and the modules with which tests hook a guest's kernel. Their sources tell how to use them. */
public final class TestAgents {
    private static final List<String> MODULES =
            List.of("agents/kt_kprobe", "agents/kt_tracepoint", "agents/kt_fprobe", "hooks/modules/kt_ops");

    /** The loader is static, so it runs with or without {@code agent}. */
    private static final String BUILD = """
            cd "$2"
            clang -O2 -g -Wall -target bpf -I/usr/include/x86_64-linux-gnu -c "$1/kt_attach.bpf.c"
            gcc -O1 -Wall -static -o kt_attach "$1/kt_attach.c" -lbpf -lelf -lz -lzstd
            """;

    private static @Nullable Path loader;

    private TestAgents() {}

    /**
     * Returns a folder that holds kt_attach, kt_kprobe.ko, kt_tracepoint.ko, kt_fprobe.ko and kt_ops.ko. The guest and
     * its {@code agent} see it at the same path.
     */
    public static Path install(Guest guest) {
        Path folder = guest.shared().resolve("agents");
        if (!Files.exists(folder)) {
            List<Path> modules = MODULES.stream()
                    .map(name -> guest.kernel().module("guest/" + name + ".c"))
                    .toList();
            Command.of("cp", "-r", loader(), folder).run().ok();
            Command.of("cp", modules, folder).run().ok();
        }
        return folder;
    }

    /** Makes the agents' tree if need be. Call it before the boot of a guest that runs {@code agent}. */
    public static synchronized Path loader() {
        if (loader == null) {
            Path sources = Programs.resource("guest/agents");
            Path built = Scratch.directory("loader");
            Path agents = Ktrail.root().resolve("containers/guest/agents");
            Command.of(agents, "--with", sources, "--with", built, "sh", "-ec", BUILD, "sh", sources, built)
                    .timeout(Duration.ofMinutes(20))
                    .run()
                    .ok();
            loader = built;
        }
        return loader;
    }
}
