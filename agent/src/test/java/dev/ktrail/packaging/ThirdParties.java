package dev.ktrail.packaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.cyclonedx.Version;
import org.cyclonedx.exception.ParseException;
import org.cyclonedx.model.Bom;
import org.cyclonedx.model.Component;
import org.cyclonedx.model.License;
import org.cyclonedx.parsers.JsonParser;

/** Holds a package's bill of materials and notices against the files that came with them. */
final class ThirdParties {
    private static final Pattern LEGAL =
            Pattern.compile("(?i).*(licen[cs]e|notice|copying|copyright)[^/]*(?<!\\.class)");
    /** What each library that is relocated into another's jar has in its classes' names. */
    private static final Map<String, String> RELOCATED = Map.of(
            "protobuf-java", "/google/protobuf/",
            "opentelemetry-proto", "/opentelemetry/proto/",
            "commons-net", "/commons/net/",
            "commons-codec", "/commons/codec/",
            "json-simple", "/json_simple/",
            "gdata-java-client", "/google/gdata/",
            "fastdoubleparser", "/fdp/",
            "weak-lock-free", "WeakConcurrentMap");

    private final Path home;
    private final Bom bill;
    private final String notices;

    ThirdParties(Path home, Path documents) throws IOException, ParseException {
        this.home = home;
        byte[] json = Files.readAllBytes(documents.resolve("ktrail.cdx.json"));
        assertThat(new JsonParser().validate(json, Version.VERSION_16)).isEmpty();
        bill = new JsonParser().parse(json);
        notices = Files.readString(documents.resolve("THIRD-PARTY-NOTICES.txt"));
    }

    void assertBillListsEveryFile() throws IOException {
        Component ktrail = bill.getMetadata().getComponent();
        assertThat(licences(ktrail)).isEmpty();
        List<String> listed = Stream.concat(Stream.of(ktrail), components())
                .filter(component -> component.getHashes() != null)
                .map(file -> file.getHashes().getFirst().getValue() + "  " + location(file))
                .toList();
        assertThat(listed)
                .containsExactlyInAnyOrderElementsOf(
                        shell(
                                home,
                                "find lib -type f ! -name classpath ! -name jvm.options ! -name ktrail.jsa -exec sha256sum {} +"));

        Component runtime = components()
                .filter(component -> "runtime".equals(location(component)))
                .findAny()
                .orElseThrow();
        assertThat(shell(home, "runtime/bin/java --full-version"))
                .containsExactly(runtime.getName() + " " + runtime.getVersion());
        assertThat(runtime.getDescription()).contains(shell(home, "runtime/bin/java --list-modules | cut -d@ -f1"));
    }

    void assertNoticesAreComplete() throws IOException {
        for (Component component : components()
                .filter(each -> !"dev.ktrail".equals(each.getGroup()))
                .toList()) {
            String title = component.getName() + (component.getVersion() == null ? "" : " " + component.getVersion());
            assertThat(notices).contains(title + "; ");
            if (licences(component).stream().anyMatch(id -> id.matches("MIT|BSD-.*"))) {
                assertThat(textsOf(title))
                        .as(title)
                        .containsPattern("Copyright .*\\d{4}")
                        .containsAnyOf("Permission is hereby granted", "Redistribution and use in source and binary");
            }
        }
        for (Component jar : jars()) {
            try (ZipFile zip = open(jar)) {
                for (ZipEntry entry : Collections.list(zip.entries())) {
                    if (LEGAL.matcher(entry.getName()).matches()) {
                        assertHasText(
                                new String(zip.getInputStream(entry).readAllBytes(), UTF_8),
                                jar.getName() + " " + entry);
                    }
                }
            }
        }
        assertThat(textsOf("All that is under Apache-2.0")).contains("END OF TERMS AND CONDITIONS");
        assertThat(home.resolve("runtime/legal/java.base/LICENSE")).content().contains("CLASSPATH");
    }

    void assertJarsHideNothing() throws IOException {
        for (Component jar : jars()) {
            List<String> marks = within(jar)
                    .map(held -> RELOCATED.get(held.getName()))
                    .filter(Objects::nonNull)
                    .toList();
            try (ZipFile zip = open(jar)) {
                assertThat(zip.stream().map(ZipEntry::getName))
                        .as(jar.getName())
                        .noneMatch(name -> name.matches(".*\\.(so|dll|dylib|jnilib|a|jar)"))
                        .filteredOn(
                                name -> name.matches(".*/(shaded|external|internal/(apache|json_simple))/.*\\.class"))
                        .allMatch(name -> marks.stream().anyMatch(name::contains));
            }
        }
    }

    /** By dpkg's checksums, each of the system's files in the root comes from a listed package. */
    void assertSystemFilesAreListed(Path root) throws IOException {
        List<Component> packages = components()
                .filter(each -> String.valueOf(each.getPurl()).startsWith("pkg:deb/"))
                .toList();
        StringBuilder sums = new StringBuilder();
        for (Component listed : packages) {
            String name = listed.getName();
            assertThat(shell(root, "dpkg-query -W " + name + ":amd64 | cut -f2"))
                    .containsExactly(listed.getVersion());
            assertHasText(Files.readString(Path.of("/usr/share/doc", name, "copyright")), name);
            sums.append(shell(root, "dpkg-query --control-show " + name + ":amd64 md5sums"));
        }
        assertThat(shell(root, "find bin lib* usr/lib -type f -exec md5sum {} +"))
                .anyMatch(line -> line.endsWith("/libc.so.6"))
                .allMatch(line -> sums.indexOf(line.split(" ")[0]) >= 0);
        for (String licence : List.of("GPL-2", "GPL-3", "LGPL-2.1")) {
            assertHasText(Files.readString(Path.of("/usr/share/common-licenses", licence)), licence);
        }
    }

    private void assertHasText(String text, String whose) {
        assertThat(notices.contains(text)).as("the notices have " + whose).isTrue();
    }

    /** The notices alternate between a heading, which names who a text is for, and that text. */
    private String textsOf(String title) {
        String[] parts = notices.split("(?m)^={100}$");
        StringBuilder texts = new StringBuilder();
        for (int heading = 1; heading < parts.length; heading += 2) {
            if (parts[heading].lines().anyMatch(line -> line.equals(title) || line.startsWith(title + ": "))) {
                texts.append(parts[heading + 1]);
            }
        }
        return texts.toString();
    }

    private List<Component> jars() {
        return components()
                .filter(component -> location(component).endsWith(".jar"))
                .toList();
    }

    private ZipFile open(Component jar) throws IOException {
        return new ZipFile(home.resolve(location(jar)).toFile());
    }

    private Stream<Component> components() {
        return bill.getComponents().stream().flatMap(ThirdParties::within);
    }

    private static Stream<Component> within(Component component) {
        return Stream.concat(
                Stream.of(component),
                Stream.ofNullable(component.getComponents())
                        .flatMap(List::stream)
                        .flatMap(ThirdParties::within));
    }

    private static String location(Component component) {
        return component.getEvidence() == null
                ? ""
                : component.getEvidence().getOccurrences().getFirst().getLocation();
    }

    private static List<String> licences(Component component) {
        return Stream.ofNullable(component.getLicenses())
                .flatMap(choice -> Stream.ofNullable(choice.getLicenses()))
                .flatMap(List::stream)
                .map(License::getId)
                .filter(Objects::nonNull)
                .toList();
    }

    private static List<String> shell(Path directory, String script) {
        return Command.shell(script).in(directory).run().ok().lines();
    }
}
