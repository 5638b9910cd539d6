package dev.ktrail.cli.read;

import dev.ktrail.cli.options.AddressConverter;
import dev.ktrail.cli.options.Converters;
import dev.ktrail.cli.terminal.ExitStatus;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.cli.terminal.Version;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Recording;
import dev.ktrail.format.UsageException;
import dev.ktrail.output.hooks.Severity;
import dev.ktrail.output.metrics.Endpoint;
import dev.ktrail.output.metrics.ListenAddress;
import dev.ktrail.output.metrics.Metrics;
import dev.ktrail.query.Recordings;
import dev.ktrail.ship.CursorStore;
import dev.ktrail.ship.SendWindow;
import dev.ktrail.ship.Shipment;
import dev.ktrail.ship.Shipper;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "ship",
        description = "Send a recording's timeline and a periodic hook inventory to a file, OpenTelemetry or Kafka.")
public final class ShipCommand implements Callable<Integer> {
    @Parameters(
            index = "0",
            paramLabel = "REC",
            description = "A recording directory; or a perf.data, which is sent once.")
    private Path rec;

    @Mixin
    private DestinationOptions where = new DestinationOptions();

    @Option(
            names = "--state",
            paramLabel = "DIR",
            description = "Where the cursor is kept (default: under ~/.local/state/ktrail/ship).")
    private @Nullable Path state;

    @Option(names = "--once", description = "Send what is there and exit; a failure to deliver is then an error.")
    private boolean once;

    @Option(names = "--samples", description = "Also send probe hits.")
    private boolean samples;

    @Option(names = "--strings", description = "With --samples: also send the strings that probes read from memory.")
    private boolean strings;

    @Option(names = "--addresses", description = "Also send kernel addresses and machine code.")
    private boolean addresses;

    @Option(names = "--host", paramLabel = "NAME", description = "Use this name instead of the recorded host name.")
    private @Nullable String host;

    @Option(
            names = "--inventory-interval",
            paramLabel = "DURATION",
            converter = Converters.ToDuration.class,
            description = "Recorded time between hook inventories (default 15m).")
    private Duration inventoryInterval = Duration.ofMinutes(15);

    @Option(
            names = "--listen",
            paramLabel = "HOST:PORT",
            converter = AddressConverter.class,
            description = "Serve /metrics, /healthz and /readyz.")
    private @Nullable ListenAddress listen;

    @Option(
            names = "--try-listen",
            paramLabel = "HOST:PORT",
            converter = AddressConverter.class,
            description = "The same unless --listen is given, but ship all the same if the address is taken.")
    private @Nullable ListenAddress tryListen;

    @Mixin
    private KallsymsOption kallsyms = new KallsymsOption();

    @Override
    public Integer call() {
        if (inventoryInterval.toSeconds() < 1) {
            throw new UsageException("--inventory-interval is below a second; choose a longer one");
        }
        if (strings && !samples) {
            throw new UsageException("--strings is about probe hits; add --samples, or leave it out");
        }
        try (DestinationOptions.Chosen to = where.open()) {
            Recording recording = kallsyms.open(rec);
            boolean follows = !once && Recordings.outlivesItsWriter(recording);
            SendWindow outbox = new SendWindow(to.destination(), follows, Terminal::say);
            try (CursorStore cursors = new CursorStore(stateDirectory(to.folder()), to.owner());
                    Endpoint _ = endpoint(outbox)) {
                ReadConsole console = new ReadConsole();
                Shipment.Options options = new Shipment.Options(host, samples, strings, addresses, inventoryInterval);
                Shipper shipper = new Shipper(recording, options, outbox, cursors, console);
                if (follows) {
                    follow(shipper, to.name());
                } else {
                    shipper.once();
                    Terminal.say(Severity.INFO, "shipped " + outbox.delivered() + " messages to " + to.name());
                }
                return console.status();
            }
        }
    }

    private void follow(Shipper shipper, String destination) {
        // The cursor on disk is right at every instant, so being told to stop is an orderly end.
        Thread onSignal = new Thread(() -> Runtime.getRuntime().halt(ExitStatus.DONE));
        Runtime.getRuntime().addShutdownHook(onSignal);
        try {
            Terminal.say(Severity.INFO, "shipping " + rec + " to " + destination + where.place());
            shipper.follow();
        } finally {
            Runtime.getRuntime().removeShutdownHook(onSignal);
        }
    }

    private @Nullable Endpoint endpoint(SendWindow outbox) {
        if (listen != null) {
            return serve(listen, outbox);
        }
        try {
            return tryListen == null ? null : serve(tryListen, outbox);
        } catch (KtrailException e) {
            Terminal.say(e.getMessage() + ". Shipping without metrics");
            return null;
        }
    }

    private static Endpoint serve(ListenAddress address, SendWindow outbox) {
        Metrics metrics = new Metrics(Version.number());
        metrics.add(outbox);
        Endpoint endpoint = Endpoint.open(address, metrics, outbox::obstacles);
        Terminal.say(Severity.INFO, "serving http://" + endpoint.address() + "/metrics");
        return endpoint;
    }

    /** By default one for each destination and recording, so that shippers do not meet. */
    private Path stateDirectory(String folder) {
        if (state != null) {
            return state;
        }
        String configured = System.getenv("XDG_STATE_HOME");
        Path base = configured != null && configured.startsWith("/")
                ? Path.of(configured)
                : Path.of(System.getProperty("user.home"), ".local", "state");
        if (!base.isAbsolute()) {
            throw new UsageException("this user has no home directory for the cursor; give --state DIR");
        }
        return Path.of(base + "/ktrail/ship/" + folder + rec.toAbsolutePath().normalize());
    }
}
