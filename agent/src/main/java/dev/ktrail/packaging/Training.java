package dev.ktrail.packaging;

import dev.ktrail.cli.Main;
import java.io.IOException;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import picocli.CommandLine;

/** The run from which the JVM makes its class cache. It needs no privileges, so it opens no perf event. */
public final class Training {
    private Training() {}

    /** Takes the program's jar and a folder to create for scratch files. */
    public static void main(String[] args) throws IOException {
        loadClasses(args[0]);
        for (CommandLine command : Main.commandLine().getSubcommands().values()) {
            command.execute("--help");
        }
    }

    private static void loadClasses(String jar) throws IOException {
        try (JarFile file = new JarFile(jar)) {
            file.stream()
                    .map(JarEntry::getName)
                    .filter(name -> name.endsWith(".class"))
                    .forEach(name ->
                            load(name.substring(0, name.lastIndexOf('.')).replace('/', '.')));
        }
    }

    private static void load(String name) {
        try {
            Class.forName(name, false, Training.class.getClassLoader());
        } catch (ClassNotFoundException | NoClassDefFoundError e) {
            // Those that extend Kafka's classes, which only `ship` has.
            System.err.println("not cached: " + name);
        }
    }
}
