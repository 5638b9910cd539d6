package dev.ktrail.ship.kafka;

import dev.ktrail.format.FileErrors;
import dev.ktrail.format.UsageException;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarFile;

/** The user's jars with classes that the producer's settings name, such as a login module. */
public final class Plugins {
    private Plugins() {}

    /** Kafka and JAAS find classes through the calling thread's loader, which the client's threads inherit. */
    public static void install(List<Path> jars) {
        URL[] urls = jars.stream().map(Plugins::checked).toArray(URL[]::new);
        Thread.currentThread().setContextClassLoader(new URLClassLoader(urls, Plugins.class.getClassLoader()));
    }

    private static URL checked(Path jar) {
        try (JarFile _ = new JarFile(jar.toFile())) {
            return jar.toUri().toURL();
        } catch (IOException e) {
            throw new UsageException(
                    "cannot read the plug-in " + jar + ": " + FileErrors.reason(e) + "; give --plugin a jar");
        }
    }
}
