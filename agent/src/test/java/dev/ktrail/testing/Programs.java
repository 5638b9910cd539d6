package dev.ktrail.testing;

import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Workloads built from test resources. */
public final class Programs {
    private static final Map<List<Object>, Path> BUILT = new ConcurrentHashMap<>();

    private Programs() {}

    /** The file of a test resource, named from the root of src/test/resources: {@code "programs/hits.c"}. */
    public static Path resource(String name) {
        URL url = Programs.class.getClassLoader().getResource(name.startsWith("/") ? name.substring(1) : name);
        if (url == null) {
            throw new IllegalArgumentException("no test resource " + name);
        }
        try {
            return Path.of(url.toURI());
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(name, e);
        }
    }

    /**
     * Compiles a C resource with {@code gcc -O1 -pthread} and the given flags, once a run. The result has the source's
     * name less {@code .c}. Copy it before changing it.
     */
    public static Path compileC(String resource, String... flags) {
        return BUILT.computeIfAbsent(List.of(resource, List.of(flags)), _ -> {
            Path source = resource(resource);
            String name = source.getFileName().toString().replaceFirst("\\.c$", "");
            Path binary = Scratch.directory("gcc").resolve(name);
            Command.of("gcc", "-O1", "-Wall", "-pthread", "-o", binary, source, flags)
                    .run()
                    .ok();
            return binary;
        });
    }
}
