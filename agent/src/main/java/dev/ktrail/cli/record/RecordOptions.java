package dev.ktrail.cli.record;

import dev.ktrail.capture.RingSizes;
import dev.ktrail.cli.options.AddressConverter;
import dev.ktrail.cli.options.Converters;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.daemon.Settings;
import dev.ktrail.daemon.config.Config;
import dev.ktrail.daemon.probes.ProbeOptions;
import dev.ktrail.format.UsageException;
import dev.ktrail.format.WrittenPath;
import dev.ktrail.inventory.Inventory;
import dev.ktrail.journal.Retention;
import dev.ktrail.output.metrics.ListenAddress;
import dev.ktrail.probe.ProbeRequest;
import dev.ktrail.probe.spec.ProbeSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParseResult;

/** The options of {@code record}. Null means not given, so that a configuration file can speak. */
final class RecordOptions {
    private static final long DEFAULT_MAX_RATE = 100_000;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "REC",
            description = "The recording's directory (default: ktrail.data). An existing one is continued.")
    private @Nullable Path output;

    @Option(
            names = {"-e", "--event"},
            paramLabel = "PROBE",
            description = "A probe, such as kprobe:vfs_read, uprobe:./app:handle or tracepoint:sched:sched_switch.")
    private List<String> events = new ArrayList<>();

    @Option(names = "--filter", paramLabel = "EXPR", description = "A kernel filter for the -e before it.")
    private List<String> filters = new ArrayList<>();

    @Option(
            names = {"-p", "--pid"},
            paramLabel = "PID",
            description = "Record the hits of this process and its descendants alone, until they end.")
    private @Nullable Integer pid;

    @Option(names = "--cgroup", paramLabel = "PATH", description = "Record the hits of this cgroup alone.")
    private @Nullable Path cgroup;

    @Option(names = "--stacks", description = "Record kernel and frame-pointer user stacks with each hit.")
    private boolean stacks;

    @Option(
            names = "--duration",
            paramLabel = "DURATION",
            converter = Converters.ToDuration.class,
            description = "Stop after this long, such as 10s.")
    private @Nullable Duration duration;

    @Option(
            names = "--max-rate",
            paramLabel = "HITS",
            description =
                    "Close a probe for a while above this many hits a second (default: 100000, off with a command; 0 is off).")
    private @Nullable Long maxRate;

    @Option(
            names = "--max-size",
            paramLabel = "SIZE",
            converter = Converters.ToSize.class,
            description = "Prune the recording to this size (default: 1G).")
    private @Nullable Long maxSize;

    @Option(
            names = "--max-age",
            paramLabel = "DURATION",
            converter = Converters.ToAge.class,
            description = "Prune what is older than this, such as 30d.")
    private @Nullable Duration maxAge;

    @Option(
            names = "--ring-size",
            paramLabel = "SIZE",
            converter = Converters.ToSize.class,
            description = "Each CPU's ring for probe hits (default: 8M, less beyond 16 CPUs).")
    private @Nullable Long ringSize;

    @Option(
            names = "--change-ring-size",
            paramLabel = "SIZE",
            converter = Converters.ToSize.class,
            description = "Each CPU's ring for kernel changes (default: 4M; 8M on one CPU, 1M beyond 32).")
    private @Nullable Long changeRingSize;

    @Option(
            names = "--reconcile-interval",
            paramLabel = "DURATION",
            converter = Converters.ToDuration.class,
            description = "How often to check the kernel's lists of hooks (default: 10s; 0 is off).")
    private @Nullable Duration reconcileInterval;

    @Option(
            names = "--verify-interval",
            paramLabel = "DURATION",
            converter = Converters.ToDuration.class,
            description = "How often to verify the kernel's code and read-only data (default: 60s; 0 is off).")
    private @Nullable Duration verifyInterval;

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "A YAML file of settings, which flags override. SIGHUP rereads it.")
    private @Nullable Path configFile;

    @Option(
            names = "--listen",
            paramLabel = "HOST:PORT",
            converter = AddressConverter.class,
            description = "Serve /metrics, /healthz and /readyz, such as on 127.0.0.1:9977.")
    private @Nullable ListenAddress listen;

    @Option(names = "--append", description = "With a command: continue an existing recording.")
    private boolean append;

    @Option(names = "--overwrite", description = "Delete what an existing recording holds.")
    private boolean overwrite;

    @Option(
            names = "--force",
            description = "Attach a uprobe that was refused because it may crash or corrupt the probed program.")
    private boolean force;

    @Option(
            names = "--allow-patch-storm",
            description = "Allow ftrace: probes, which patch every kernel function twice for each CPU.")
    private boolean allowPatchStorm;

    @Option(names = "--cpu", paramLabel = "CPU", description = "Open ftrace: probes on this CPU alone.")
    private @Nullable Integer cpu;

    @Option(names = "--tid", paramLabel = "TID", description = "Open ftrace: probes on this thread alone.")
    private @Nullable Integer tid;

    @Option(
            names = {"-q", "--quiet"},
            description = "Do not print kernel changes as they happen.")
    private boolean quiet;

    @Option(
            names = "--print",
            negatable = true,
            description =
                    "Also print probe hits as they come (default: with -e on a terminal, unless there is a command or --quiet).")
    private @Nullable Boolean print;

    @Parameters(
            paramLabel = "COMMAND",
            description = "After --: a command to run. Probes cover it and its descendants alone.")
    private List<String> command = new ArrayList<>();

    boolean hasCommand() {
        return !command.isEmpty();
    }

    @Nullable
    Path configFile() {
        return configFile;
    }

    @Nullable
    ListenAddress listen(Config config) {
        return listen != null ? listen : config.listen();
    }

    boolean quiet(Config config) {
        return quiet || Boolean.TRUE.equals(config.quiet());
    }

    boolean printsHits(Config config) {
        return print != null
                ? print
                : !events.isEmpty() && !hasCommand() && !quiet(config) && Terminal.stdoutIsTerminal();
    }

    /** Each value comes from its flag, else from the configuration, else from the default. */
    Settings settings(ParseResult parsed, Config config) {
        check(parsed);
        Long ring = ringSize != null ? ringSize : config.ringSize();
        Long changeRing = changeRingSize != null ? changeRingSize : config.changeRingSize();
        Path group = cgroup != null || pid != null || hasCommand() ? cgroup : config.cgroup();
        List<Config.Probe> probes = new ArrayList<>(events.isEmpty() ? config.probes() : flagProbes(parsed));
        // A command's exec would enable a paused probe, and no reload could resume it.
        probes.removeIf(probe -> probe.paused() && hasCommand());
        return new Settings(
                store(config),
                List.copyOf(probes),
                new ProbeOptions(stacks || Boolean.TRUE.equals(config.stacks()), force, allowPatchStorm, cpu, tid),
                new Settings.Subject(pid, group, List.copyOf(command)),
                first(maxRate, config.maxRate(), hasCommand() ? 0 : DEFAULT_MAX_RATE),
                ring == null ? 0 : RingSizes.round(ring),
                changeRing == null ? 0 : RingSizes.round(changeRing),
                new Inventory.Settings(
                        first(reconcileInterval, config.reconcileInterval(), Duration.ofSeconds(10)),
                        first(verifyInterval, config.verifyInterval(), Duration.ofSeconds(60)),
                        config.rules().namesSigner()),
                duration,
                config.rules());
    }

    private Settings.Store store(Config config) {
        Settings.Existing existing = overwrite
                ? Settings.Existing.OVERWRITE
                : hasCommand() && !append ? Settings.Existing.REFUSE : Settings.Existing.CONTINUE;
        Retention retention = new Retention(
                first(maxSize, config.maxSize(), Retention.DEFAULT.maxBytes()),
                maxAge != null ? maxAge : config.maxAge());
        return new Settings.Store(
                WrittenPath.checked(first(output, config.store(), Path.of("ktrail.data"))),
                existing,
                retention,
                config.group());
    }

    private void check(ParseResult parsed) {
        List<String> typed = parsed.originalArgs();
        if (hasCommand() && typed.indexOf("--") != typed.size() - command.size() - 1) {
            throw new UsageException("unexpected argument '" + command.getFirst()
                    + "'; name the recording with -o, and put a command after --");
        }
        if (!hasCommand() && typed.getLast().equals("--")) {
            throw new UsageException("no command follows --; add one, or leave -- out");
        }
        if ((pid != null ? 1 : 0) + (cgroup != null ? 1 : 0) + (hasCommand() ? 1 : 0) > 1) {
            throw new UsageException("--pid, --cgroup and -- COMMAND exclude each other; choose one");
        }
        if (events.isEmpty() && !filters.isEmpty()) {
            throw misplacedFilter();
        }
        if (Boolean.TRUE.equals(print) && events.isEmpty() && configFile == null) {
            throw new UsageException("--print shows probe hits, and there is no probe; add one with -e");
        }
        if (append && overwrite) {
            throw new UsageException("--append and --overwrite exclude each other; choose one");
        }
        if (maxRate != null && maxRate < 0) {
            throw new UsageException("--max-rate cannot be negative; give hits a second, or 0 for no limit");
        }
        if (duration != null && duration.isZero()) {
            throw new UsageException("--duration cannot be 0; leave it out to record until stopped");
        }
    }

    private List<Config.Probe> flagProbes(ParseResult parsed) {
        List<Config.Probe> probes = new ArrayList<>();
        int filtersUsed = 0;
        for (ArgSpec matched : parsed.matchedArgs()) {
            String name = matched instanceof OptionSpec option ? option.longestName() : "";
            if (name.equals("--event")) {
                String text = events.get(probes.size());
                ProbeSpec.parse(text);
                probes.add(new Config.Probe(new ProbeRequest(text, null), false));
            } else if (name.equals("--filter")) {
                if (probes.isEmpty() || probes.getLast().request().filter() != null) {
                    throw misplacedFilter();
                }
                String text = probes.removeLast().request().text();
                probes.add(new Config.Probe(new ProbeRequest(text, filters.get(filtersUsed++)), false));
            }
        }
        return probes;
    }

    private static UsageException misplacedFilter() {
        return new UsageException(
                "each --filter belongs to the -e before it; put it after its probe, and join conditions with &&");
    }

    private static <T> T first(@Nullable T flag, @Nullable T configured, T byDefault) {
        return flag != null ? flag : configured != null ? configured : byDefault;
    }
}
