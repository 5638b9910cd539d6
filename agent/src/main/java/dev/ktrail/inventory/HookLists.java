package dev.ktrail.inventory;

import dev.ktrail.format.Blob;
import dev.ktrail.format.BlobBuilder;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.HookInventory.BpfLink;
import dev.ktrail.format.fact.HookInventory.Livepatch;
import dev.ktrail.format.fact.HookInventory.Trigger;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.Tracefs;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads the kernel's own lists of hooks. */
final class HookLists {
    /** Some 200 functions. Each line costs the kernel several symbol look-ups, and there can be 50,000. */
    private static final int SHORT_LIST_BYTES = 16 << 10;

    private static final String NOT_LISTED =
            "hooks that are older than the recording, or cause no poke, are not listed";

    private final KernelPaths paths;
    private final Features features;
    private final byte[] buffer = new byte[SHORT_LIST_BYTES];
    private @Nullable Lists last;
    private List<BpfLink> links = List.of();
    private int revision = -1;

    private record Lists(@Nullable Blob enabledFunctions, Others others) {}

    /** What is cheap to read whatever is hooked. */
    private record Others(
            @Nullable Blob kprobes,
            @Nullable Boolean kprobesEnabled,
            @Nullable Boolean ftraceEnabled,
            @Nullable Boolean ftraceFailed,
            @Nullable List<Livepatch> livepatches) {}

    HookLists(KernelPaths paths, Features features) {
        this.paths = paths;
        this.features = features;
    }

    /** Whether enabled_functions is short. It also waits out whoever holds ftrace's lock, which can take seconds. */
    boolean cheap() {
        Path tracefs = paths.tracefs().get().orElse(null);
        if (tracefs == null) {
            return true;
        }
        try (InputStream in =
                new FileInputStream(tracefs.resolve("enabled_functions").toFile())) {
            return in.readNBytes(buffer, 0, buffer.length) < buffer.length;
        } catch (IOException unreadable) {
            return true;
        }
    }

    /** Whether anything but enabled_functions has changed. */
    boolean othersChanged() {
        return last == null || !last.others().equals(readOthers());
    }

    /** Whether a livepatch is on its way in or out, which ends without a poke. */
    boolean inTransition() {
        List<Livepatch> patches = last == null ? null : last.others().livepatches();
        return patches != null && patches.stream().anyMatch(patch -> patch.transition() || !patch.enabled());
    }

    /** @param bpfChanged whether a BPF trampoline has come since the last reading */
    HookInventory read(Trigger trigger, Signals signals, boolean bpfChanged) {
        long fromNs = Clocks.monotonicNanos();
        Lists lists = new Lists(readEnabledFunctions(), readOthers());
        ReadTime read = new ReadTime(fromNs, Clocks.monotonicNanos());
        List<BpfLink> before = links;
        Blob functions = lists.enabledFunctions();
        int trampolines = signals.bpfTrampolines().size();
        if (trampolines == 0 && (functions == null || functions.size() == 0)) {
            links = List.of();
        } else if (bpfChanged || last == null || !Objects.equals(functions, last.enabledFunctions())) {
            links = BpfLinks.find(paths, signals.lastBpfPid(), trampolines, functions == null);
        }
        boolean repeat = lists.equals(last) && links.equals(before);
        revision += repeat ? 0 : 1;
        last = lists;
        Others others = lists.others();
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
                links);
    }

    private @Nullable Blob readEnabledFunctions() {
        Path tracefs = paths.tracefs().get().orElse(null);
        if (tracefs == null) {
            features.missing("tracefs", "tracefs is not mounted or not readable", NOT_LISTED, Tracefs.REMEDY);
            return null;
        }
        Path file = tracefs.resolve("enabled_functions");
        try {
            Blob list = blob(file);
            features.available("tracefs");
            return list;
        } catch (IOException e) {
            features.missing(
                    "tracefs",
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
        return new Others(
                readKprobes(),
                KernelPaths.flag(paths.of("sys/kernel/debug/kprobes/enabled")),
                enabled,
                failed,
                Livepatches.read(paths));
    }

    private @Nullable Blob readKprobes() {
        Path file = paths.of("sys/kernel/debug/kprobes/list");
        try {
            Blob list = blob(file);
            features.available("kprobe_list");
            return list;
        } catch (IOException e) {
            // A kernel without kprobes has none to list.
            if (Files.exists(paths.of("proc/sys/debug/kprobes-optimization"))) {
                features.missing(
                        "kprobe_list",
                        "cannot read " + file + ": " + KernelPaths.reason(e),
                        "kprobes that are older than the recording, or share a site, may be missed",
                        "that takes root, and `mount -t debugfs none /sys/kernel/debug`");
            }
            return null;
        }
    }

    private Blob blob(Path file) throws IOException {
        try (InputStream in = new FileInputStream(file.toFile())) {
            BlobBuilder blob = new BlobBuilder();
            for (int length = in.read(buffer); length > 0; length = in.read(buffer)) {
                blob.append(buffer, 0, length);
            }
            return blob.build();
        }
    }
}
