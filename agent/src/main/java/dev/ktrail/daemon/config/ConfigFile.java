package dev.ktrail.daemon.config;

import dev.ktrail.capture.RingSizes;
import dev.ktrail.format.Units;
import dev.ktrail.format.UsageException;
import dev.ktrail.format.fact.ExpectedHooks;
import dev.ktrail.journal.Retention;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.output.metrics.ListenAddress;
import dev.ktrail.probe.ProbeRequest;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.symbols.Glob;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The keys of the configuration file, and what each may hold. */
public final class ConfigFile {
    /** By the path of their section; the top level's is empty. */
    static final Map<String, List<String>> KEYS = Map.of(
            "",
            List.of(
                    "store",
                    "retention",
                    "listen",
                    "ring_size",
                    "change_ring_size",
                    "reconcile_interval",
                    "verify_interval",
                    "max_rate",
                    "stacks",
                    "cgroup",
                    "quiet",
                    "probes",
                    "expected_hooks"),
            "store",
            List.of("path", "group"),
            "retention",
            List.of("max_size", "max_age"),
            "probes",
            List.of("probe", "filter", "paused"),
            "expected_hooks",
            List.of("function", "mechanism", "owner", "exe"));

    private ConfigFile() {}

    /** Throws a {@link UsageException} that names file, line, key and remedy. Nothing but the file is looked at. */
    public static Config read(Path file) {
        Path folder = file.toAbsolutePath().resolveSibling(".");
        Section top = YamlDocument.read(file).section();
        Section store = top.get("store").sectionOr("path");
        Section retention = top.get("retention").section();
        Value rules = top.get("expected_hooks");
        return new Config(
                store.get("path").as(text -> Scalars.path(folder, text)),
                store.get("group").as(text -> text),
                retention.get("max_size").as(text -> new Retention(Units.parseSize(text), null).maxBytes()),
                retention.get("max_age").as(Retention::parseAge),
                top.get("listen").as(ListenAddress::parse),
                top.get("ring_size").as(ConfigFile::ringSize),
                top.get("change_ring_size").as(ConfigFile::ringSize),
                top.get("reconcile_interval").as(Units::parseDuration),
                top.get("verify_interval").as(Units::parseDuration),
                top.get("max_rate").as(Scalars::count),
                top.get("stacks").as(Scalars::bool),
                top.get("cgroup").as(Path::of),
                top.get("quiet").as(Scalars::bool),
                top.get("probes").items().stream().map(ConfigFile::probe).toList(),
                // With every rule commented out, nothing is expected: the alarm must not go quiet instead.
                rules.isWritten()
                        ? new ExpectedHooks(
                                rules.items().stream().map(ConfigFile::rule).toList())
                        : null);
    }

    private static long ringSize(String text) {
        return RingSizes.round(Units.parseSize(text));
    }

    private static Config.Probe probe(Value item) {
        Section entry = item.sectionOr("probe");
        String text = entry.get("probe").as(ConfigFile::notation);
        if (text == null) {
            throw item.error("this entry names no probe; write it as '- probe: kprobe:vfs_mkdir'");
        }
        return new Config.Probe(
                new ProbeRequest(text, restriction(entry.get("filter"))),
                Boolean.TRUE.equals(entry.get("paused").as(Scalars::bool)));
    }

    private static String notation(String text) {
        if (ProbeSpec.parse(text).kind() == ProbeKind.FTRACE) {
            throw new UsageException("a configuration file cannot ask for " + text + ", since opening it patches every"
                    + " kernel function; use kprobe:, or give it with -e and --allow-patch-storm");
        }
        return text;
    }

    private static ExpectedHooks.Rule rule(Value item) {
        Section entry = item.section();
        ExpectedHooks.Rule rule = new ExpectedHooks.Rule(
                restriction(entry.get("function")),
                restriction(entry.get("mechanism"), ConfigFile::mechanism),
                restriction(entry.get("owner")),
                restriction(entry.get("exe")));
        if (rule.equals(new ExpectedHooks.Rule(null, null, null, null))) {
            throw item.error("an empty rule would match every hook; give a function, mechanism, owner or exe");
        }
        return rule;
    }

    private static @Nullable String restriction(Value value) {
        return restriction(value, text -> text);
    }

    /** A template that left a value empty must not widen a rule or a probe. */
    private static @Nullable String restriction(Value value, UnaryOperator<String> parser) {
        String text = value.as(parser);
        if (text == null && value.isWritten()) {
            throw value.error("the value is missing; give one, or leave the key out to match anything");
        }
        return text;
    }

    /** A glob that matches no mechanism is as wrong as a misspelt one. */
    private static String mechanism(String text) {
        String word = text.toLowerCase(Locale.ROOT);
        boolean matches = Stream.of(Mechanism.values()).map(Mechanism::label).anyMatch(Glob.of(word)::matches);
        return matches ? word : Mechanism.parse(text).label();
    }
}
