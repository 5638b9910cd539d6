package dev.ktrail.inventory;

import dev.ktrail.format.Blob;
import dev.ktrail.format.BlobBuilder;
import dev.ktrail.format.fact.BlobCodec;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.HookInventory.Livepatch;
import dev.ktrail.format.fact.HookInventory.Trigger;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.inventory.tables.KernelTables;
import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.Tracefs;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Reads the kernel's lists and tables of hooks, and who holds them. */
final class HookLists {
    /** Some 200 functions. Each line costs the kernel several symbol look-ups, and there can be 50,000. */
    private static final int SHORT_LIST_BYTES = 16 << 10;

    private static final String NOT_LISTED =
            "hooks that are older than the recording, or cause no poke, are not listed";

    private static final long RETRY_NS = 50_000_000;

    private final KernelPaths paths;
    private final Features features;
    private final byte[] buffer = new byte[SHORT_LIST_BYTES];
    private final Signals signals;
    private final TableReader tables;
    private final HolderWatch holders;
    private final Livepatches livepatches;
    private @Nullable Contents last;
    private KernelTables.@Nullable Walk lastWalk;
    private @Nullable Blob encodedTables;
    private int revision = -1;

    private record Contents(
            @Nullable Blob enabledFunctions,
            Others others,
            @Nullable Blob tables,
            Blob holders) {}

    /** What is cheap to read whatever is hooked. */
    private record Others(
            @Nullable Blob kprobes,
            @Nullable Boolean kprobesEnabled,
            @Nullable Boolean ftraceEnabled,
            @Nullable Boolean ftraceFailed,
            @Nullable List<Livepatch> livepatches) {}

    HookLists(KernelPaths paths, Features features, Signals signals, TableReader tables) {
        this.paths = paths;
        this.features = features;
        this.signals = signals;
        this.tables = tables;
        this.holders = new HolderWatch(paths, tables, signals.processes());
        this.livepatches = new Livepatches(paths, features);
    }

    /** The first reading, which cannot be put off. */
    HookInventory first() {
        HookInventory inventory = read(Trigger.START);
        while (inventory == null) {
            LockSupport.parkNanos(RETRY_NS);
            inventory = read(Trigger.START);
        }
        return inventory;
    }

    /** Says that the last reading was not published, so that the next is no repeat of it. */
    void forget() {
        last = null;
    }

    /** Whether the last search for holders was costly. */
    boolean searchedMany() {
        return holders.searchedMany();
    }

    /** Whether enabled_functions is short. It also waits out whoever holds ftrace's lock, which can take seconds. */
    boolean cheap() {
        Path tracefs = paths.tracefs().get().orElse(null);
        if (tracefs == null) {
            return true;
        }
        try (InputStream in = paths.open(tracefs.resolve("enabled_functions"))) {
            return in.readNBytes(buffer, 0, buffer.length) < buffer.length;
        } catch (IOException unreadable) {
            return true;
        }
    }

    /** Whether anything but enabled_functions has changed. */
    boolean othersChanged() {
        return last == null || !last.others().equals(readOthers()) || tables.changed() || holders.stale();
    }

    /** Whether a livepatch is on its way in or out, or a new BPF program may attach. Neither need cause a poke. */
    boolean inTransition() {
        List<Livepatch> patches = last == null ? null : last.others().livepatches();
        return signals.programs().attaching()
                || (patches != null && patches.stream().anyMatch(patch -> patch.transition() || !patch.enabled()));
    }

    /** Null if hooks were changing too fast, so that it should be tried again. */
    @Nullable
    HookInventory read(Trigger trigger) {
        long fromNs = Clocks.monotonicNanos();
        // This goes first, since it waits until ftrace has finished what it is doing.
        Blob functions = readEnabledFunctions();
        Others others = readOthers();
        KernelTables.Walk walk = tables.read();
        ReadTime read = new ReadTime(fromNs, Clocks.monotonicNanos());
        if (tables.unsteady()) {
            return null;
        }
        if (!Objects.equals(walk, lastWalk)) {
            lastWalk = walk;
            encodedTables = walk == null ? null : BlobCodec.encode(walk.tables());
        }
        long programs = signals.programs().version();

        Blob held = walk != null ? holders.of(walk) : holders.unaided(programs, functions == null);
        Contents contents = new Contents(functions, others, encodedTables, held);
        boolean repeat = contents.equals(last);
        revision += repeat ? 0 : 1;
        last = contents;
        return new HookInventory(
                read,
                trigger,
                revision,
                repeat,
                functions,
                others.kprobes(),
                others.kprobesEnabled(),
                others.ftraceEnabled(),
                others.ftraceFailed(),
                others.livepatches(),
                List.of(),
                encodedTables,
                held,
                signals.programs().takeOthers());
    }

    private @Nullable Blob readEnabledFunctions() {
        Path tracefs = paths.tracefs().get().orElse(null);
        if (tracefs == null) {
            Tracefs.Obstacle obstacle = Tracefs.obstacle();
            features.missing(Feature.TRACEFS, obstacle.cause(), NOT_LISTED, obstacle.remedy());
            return null;
        }
        Path file = tracefs.resolve("enabled_functions");
        try {
            Blob list = blob(file);
            features.available(Feature.TRACEFS);
            return list;
        } catch (IOException e) {
            features.missing(
                    Feature.TRACEFS,
                    "cannot read " + file + ": " + KernelPaths.reason(e),
                    NOT_LISTED,
                    "that takes root, and a kernel that has CONFIG_DYNAMIC_FTRACE and allows function tracing");
            return null;
        }
    }

    private Others readOthers() {
        Boolean enabled = null;
        Boolean failed = null;
        try (InputStream in =
                new FileInputStream(paths.of("proc/sys/kernel/ftrace_enabled").toFile())) {
            // Once ftrace has shut itself down, this sysctl still opens, but reading it gives ENODEV.
            failed = true;
            enabled = in.read(buffer) > 0 && buffer[0] != '0';
            failed = false;
        } catch (IOException e) {
            enabled = null;
        }
        return new Others(readKprobes(), readKprobesEnabled(), enabled, failed, livepatches.read());
    }

    /** Being writable, it is forbidden under any lockdown. */
    private @Nullable Boolean readKprobesEnabled() {
        try (InputStream in = paths.open(paths.of("sys/kernel/debug/kprobes/enabled"))) {
            return in.read(buffer) > 0 && buffer[0] != '0';
        } catch (IOException unreadable) {
            return null;
        }
    }

    private @Nullable Blob readKprobes() {
        Path file = paths.of("sys/kernel/debug/kprobes/list");
        try {
            Blob list = blob(file);
            features.available(Feature.KPROBE_LIST);
            return list;
        } catch (IOException e) {
            // A kernel without kprobes has none to list.
            if (Files.exists(paths.of("proc/sys/debug/kprobes-optimization"))) {
                features.missing(
                        Feature.KPROBE_LIST,
                        "cannot read " + file + ": " + KernelPaths.reason(e),
                        "kprobes that are older than the recording, or share a site, may be missed",
                        "that takes root, and `mount -t debugfs none /sys/kernel/debug`");
            }
            return null;
        }
    }

    private Blob blob(Path file) throws IOException {
        try (InputStream in = paths.open(file)) {
            BlobBuilder blob = new BlobBuilder();
            for (int length = in.read(buffer); length > 0; length = in.read(buffer)) {
                blob.append(buffer, 0, length);
            }
            return blob.build();
        }
    }
}
