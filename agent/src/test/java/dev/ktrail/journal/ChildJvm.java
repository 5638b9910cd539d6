package dev.ktrail.journal;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Scratch;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/** The command that runs a test's main class in a JVM of its own. */
final class ChildJvm {
    private ChildJvm() {}

    static List<String> of(Class<?> main, String... options) {
        return of(main, System.getProperty("java.class.path"), List.of(options));
    }

    /** For a JVM that is started many times: one run with {@code trainingArgs} makes it a class-data archive. */
    static List<String> archived(Class<?> main, Object... trainingArgs) {
        Path scratch = Scratch.directory("archive");
        List<String> jars = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(":")) {
            // Only jars can be archived.
            String jar = Files.isDirectory(Path.of(entry)) ? scratch + "/" + jars.size() + ".jar" : entry;
            if (!jar.equals(entry)) {
                ToolProvider.findFirst("jar").orElseThrow().run(System.out, System.err, "c0Mf", jar, "-C", entry, ".");
            }
            jars.add(jar);
        }
        String classPath = String.join(":", jars);
        Path archive = scratch.resolve("classes.jsa");
        Command.of(of(main, classPath, List.of("-XX:ArchiveClassesAtExit=" + archive)), trainingArgs)
                .run()
                .ok();
        return of(main, classPath, List.of("-XX:SharedArchiveFile=" + archive, "-Xlog:disable"));
    }

    private static List<String> of(Class<?> main, String classPath, List<String> options) {
        List<String> words = new ArrayList<>();
        words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(option -> option.matches("--(add|enable)-.*|-D(sun|chronicle|background|system)\\..*"))
                .forEach(words::add);
        words.addAll(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xmx128m"));
        words.addAll(options);
        words.addAll(List.of("-cp", classPath, main.getName()));
        return words;
    }
}
