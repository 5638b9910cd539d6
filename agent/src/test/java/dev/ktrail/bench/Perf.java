package dev.ktrail.bench;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import java.nio.file.Path;
import java.util.List;

/** A perf to compare with: its name in tables, and the words that start it. */
record Perf(String name, List<Object> words) {
    static final Perf HOSTS = of(List.of("perf"));
    static final Perf DEBIAN_13 = debian13();
    static final List<Perf> BOTH = List.of(HOSTS, DEBIAN_13);

    /** Started through its tree's dynamic loader, it needs no chroot, and traces the same workload as the others. */
    private static Perf debian13() {
        Command agents = Command.of(Ktrail.root().resolve("containers/guest/agents"));
        Path tree = Path.of(agents.run().ok().stdout().strip());
        Path libraries = tree.resolve("usr/lib/x86_64-linux-gnu");
        return of(List.of(
                libraries.resolve("ld-linux-x86-64.so.2"), "--library-path", libraries, tree.resolve("usr/bin/perf")));
    }

    private static Perf of(List<Object> words) {
        String version = Command.of(words, "--version").run().ok().stdout().strip();
        return new Perf(version.replaceFirst("perf version (\\d+\\.\\d+).*", "perf $1"), words);
    }

    /** Such as "perf 6.1 `script`". */
    String label(String command) {
        return name + " `" + command + "`";
    }
}
