package dev.ktrail.cli.record;

import dev.ktrail.daemon.Recorder;
import dev.ktrail.daemon.Settings;
import dev.ktrail.daemon.config.Config;
import dev.ktrail.daemon.config.Reloader;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import picocli.CommandLine.ParseResult;

/** Gives a running recorder a reread file, with the flags laid over it as at the start. */
record RecordReload(RecordOptions options, ParseResult flags, Recorder recorder) implements Reloader.Target {

    @Override
    public void apply(Config config) {
        recorder.reload(options.settings(flags, config));
    }

    @Override
    public Map<String, ?> fixed(Config config) {
        Settings settings = options.settings(flags, config);
        return new TreeMap<>(Map.of(
                "store.path", settings.store().directory(),
                "store.group", Optional.ofNullable(settings.store().group()),
                "listen", Optional.ofNullable(options.listen(config)),
                "ring_size", settings.ringBytes(),
                "change_ring_size", settings.changeRingBytes(),
                "stacks", settings.probeOptions().stacks(),
                "cgroup", Optional.ofNullable(settings.subject().cgroup()),
                "quiet", options.quiet(config)));
    }
}
