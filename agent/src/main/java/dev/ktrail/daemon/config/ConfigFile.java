package dev.ktrail.daemon.config;

import dev.ktrail.capture.RingSizes;
import dev.ktrail.format.Units;
import dev.ktrail.format.UsageException;
import dev.ktrail.journal.Retention;
import dev.ktrail.output.metrics.ListenAddress;
import dev.ktrail.probe.ProbeRequest;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.probe.spec.ProbeSpec;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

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
                    "expected_hooks",
                    "expected_modules"),
            "store",
            List.of("path", "group"),
            "retention",
            List.of("max_size", "max_age"),
            "probes",
            List.of("probe", "filter", "paused"),
            "expected_hooks",
            RuleKeys.HOOKS,
            "expected_modules",
            RuleKeys.MODULES);

    private ConfigFile() {}

    /** Throws a {@link UsageException} that names file, line, key and remedy. Nothing but the file is looked at. */
    public static Config read(Path file) {
        Path folder = file.toAbsolutePath().resolveSibling(".");
        Section top = YamlDocument.read(file).section();
        Section store = top.get("store").sectionOr("path");
        Section retention = top.get("retention").section();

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
                RuleKeys.read(top));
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
                new ProbeRequest(text, entry.get("filter").restriction(filter -> filter)),
                Boolean.TRUE.equals(entry.get("paused").as(Scalars::bool)));
    }

    private static String notation(String text) {
        if (ProbeSpec.parse(text).kind() == ProbeKind.FTRACE) {
            throw new UsageException("a configuration file cannot ask for " + text + ", since opening it patches every"
                    + " kernel function; use kprobe:, or give it with -e and --allow-patch-storm");
        }
        return text;
    }
}
