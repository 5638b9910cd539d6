package dev.ktrail.linux;

import dev.ktrail.ffi.generated.Native;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.channels.FileLock;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * This process's kprobe and uprobe definitions in tracefs, in a group named {@code ktrail_NUMBER}. A definition does
 * nothing unless a perf event is open on it, but it outlives its maker. So the maker locks byte NUMBER of
 * {@code dynamic_events}: every mount and pid namespace sees that lock, and the kernel drops it when the process dies.
 *
 * <p>Closing any descriptor of that file would drop the lock too, so a process has one instance at a time, for one
 * thread, and nothing else in it may open the file.
 */
public final class DynamicEvents implements AutoCloseable {
    private static final String FILE = "dynamic_events";
    private static final String GROUP_PREFIX = "ktrail_";
    private static final int NUMBER_DIGITS = 12;

    /** Each removal waits for the kernel's readers, for tens of milliseconds. */
    private static final int REMOVALS_AT_ONCE = 16;

    private final Set<String> inUse = new LinkedHashSet<>();
    private final Queue<String> retired = new ArrayDeque<>();
    private final long number = ThreadLocalRandom.current().nextLong(1L << (4 * NUMBER_DIGITS));
    private @Nullable FileOutputStream file;
    private int made;

    /** A definition, and the text of its format file. */
    public record Defined(String name, String format) {}

    /** Why nothing can be defined in this tracefs, with the remedy. */
    public static Optional<String> obstacle(Path tracefs) {
        Path path = tracefs.resolve(FILE);
        if (!Files.exists(path)) {
            return Optional.of("this kernel has no " + path + "; it takes Linux 5.0 or later");
        }
        return Files.isWritable(path)
                ? Optional.empty()
                : Optional.of(path + " is not writable; run as root, and mount tracefs read-write");
    }

    /**
     * Defines a probe, disarmed.
     *
     * @param type {@code p} or {@code r}, as tracefs has them
     * @param body the place and the fetch arguments
     */
    public Defined define(String type, String body) throws ErrnoException {
        // A line break would begin another command, and a hash a comment.
        if (!body.matches("[ -~&&[^#]]+")) {
            throw new ErrnoException(FILE, Native.EINVAL());
        }
        String name = group() + "/probe" + ++made;
        try {
            Path tracefs = Tracefs.locate().orElseThrow(() -> new ErrnoException(FILE, Native.ENOENT()));
            write(open(tracefs), type + ":" + name + " " + body);
            retired.add(name);
            String format =
                    Files.readString(tracefs.resolve("events").resolve(name).resolve("format"));
            retired.remove(name);
            inUse.add(name);
            return new Defined(name, format);
        } catch (IOException e) {
            throw numbered(e);
        }
    }

    /** Has a definition removed once its events are closed. */
    public void retire(String name) {
        if (inUse.remove(name)) {
            retired.add(name);
        }
    }

    /** Removes some of the retired definitions. The kernel refuses those whose events are still closing. */
    public void tidy() {
        for (int left = Math.min(retired.size(), REMOVALS_AT_ONCE); left > 0; left--) {
            String name = retired.remove();
            if (!remove(name)) {
                retired.add(name);
            }
        }
    }

    /** Removes what processes that are gone left behind, as far as this one may. Returns how many definitions went. */
    public int removeAbandoned() {
        Path tracefs = Tracefs.locate().orElse(null);
        if (tracefs == null) {
            return 0;
        }
        int removed = 0;
        Path events = tracefs.resolve("events");
        for (String group : Proc.names(events)) {
            if (group.matches(GROUP_PREFIX + "[0-9a-f]{" + NUMBER_DIGITS + "}") && !group.equals(group())) {
                long owner = HexFormat.fromHexDigitsToLong(group.substring(GROUP_PREFIX.length()));
                try (FileLock unowned = open(tracefs).getChannel().tryLock(owner, 1, false)) {
                    for (String event : unowned == null ? List.<String>of() : Proc.names(events.resolve(group))) {
                        removed += event.matches("probe\\d+") && remove(group + "/" + event) ? 1 : 0;
                    }
                } catch (IOException notAllowed) {
                    break;
                }
            }
        }
        return removed;
    }

    /** Removes every definition whose events are closed. Any other is left to the next start. */
    @Override
    public void close() {
        retired.addAll(inUse);
        inUse.clear();
        retired.forEach(this::remove);
        retired.clear();
        FileOutputStream open = file;
        file = null;
        try {
            if (open != null) {
                open.close();
            }
        } catch (IOException alreadyReleased) {
            // Linux releases a descriptor, and its locks, even when close reports an error.
        }
    }

    private String group() {
        return GROUP_PREFIX + HexFormat.of().toHexDigits(number, NUMBER_DIGITS);
    }

    /** To append: truncating the file would remove everybody's definitions. */
    private FileOutputStream open(Path tracefs) throws IOException {
        if (file == null) {
            FileOutputStream opened = new FileOutputStream(tracefs.resolve(FILE).toFile(), true);
            if (opened.getChannel().tryLock(number, 1, false) == null) {
                opened.close();
                throw new ErrnoException(FILE, Native.EBUSY());
            }
            file = opened;
        }
        return file;
    }

    /** Whether it is gone. */
    private boolean remove(String name) {
        try {
            if (file != null) {
                write(file, "-:" + name);
            }
            return true;
        } catch (IOException e) {
            return numbered(e).errno() == Errno.ENOENT;
        }
    }

    private static void write(FileOutputStream commands, String command) throws IOException {
        commands.write((command + "\n").getBytes(StandardCharsets.US_ASCII));
    }

    /** Java gives only the C library's words for an error, and the number says why the kernel refused a probe. */
    private static ErrnoException numbered(IOException failure) {
        String message = String.valueOf(failure.getMessage());
        return failure instanceof ErrnoException known
                ? known
                : new ErrnoException(
                        FILE,
                        Arrays.stream(Errno.values())
                                .filter(errno -> message.contains(errno.words()))
                                .max(Comparator.comparingInt(
                                        errno -> errno.words().length()))
                                .orElse(Errno.EIO)
                                .number());
    }

    /** Whether this error came of writing a definition. */
    public static boolean refused(ErrnoException e) {
        return e.call().equals(FILE);
    }
}
