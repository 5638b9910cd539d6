package dev.ktrail.perfdata;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.FileErrors;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.perfdata.convert.KernelContext;
import dev.ktrail.perfdata.file.FileFormat;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What {@code perf record} wrote, as a recording of one run: a file, a pipe, or a directory. */
public final class PerfData implements Recording {
    /** Where in a directory perf looks for the records, and for the kernel's symbols. */
    public static final Path DATA = Path.of(FileFormat.DATA_FILE);

    public static final Path KALLSYMS = Path.of(FileFormat.KCORE_DIRECTORY, FileFormat.KALLSYMS_FILE);

    private static final String STDIN = "-";
    private static final int MAX_PARTS = 1024;
    /** {@code PERFFILE}, which perf stopped writing in 2012. */
    private static final long OLD_MAGIC = 0x454c494646524550L;

    @FunctionalInterface
    private interface Opener {
        Input open(boolean follow) throws IOException;
    }

    private final String name;
    private final Opener opener;
    private final boolean pipe;
    private final KernelContext context;
    private @Nullable Span span;

    private PerfData(String name, Opener opener, boolean pipe, KernelContext context) {
        this.name = name;
        this.opener = opener;
        this.pipe = pipe;
        this.context = context;
    }

    /** Whether this is for {@link #open} to judge: standard input, anything but a directory, or a directory of perf's. */
    public static boolean claims(Path path) {
        if (path.toString().equals(STDIN)) {
            return true;
        }
        return Files.isDirectory(path) ? Files.isRegularFile(path.resolve(FileFormat.DATA_FILE)) : Files.exists(path);
    }

    /**
     * @param kallsyms the recorded kernel's symbols, in place of any that the file comes with
     * @param warnings told in one line for a person
     * @throws KtrailException if it is unreadable, or is no perf.data of a kind that is read
     */
    public static PerfData open(Path path, @Nullable Path kallsyms, Consumer<String> warnings) {
        boolean stdin = path.toString().equals(STDIN);
        String name = stdin ? "standard input" : path.toString();
        boolean directory = !stdin && Files.isDirectory(path);
        Path file = stdin ? Path.of("/dev/stdin") : directory ? path.resolve(DATA) : path;
        // The data file of a --kcore directory is often named by itself.
        Path copies = file.resolveSibling(FileFormat.KCORE_DIRECTORY);
        boolean member = file.endsWith(FileFormat.DATA_FILE);
        KernelContext context =
                new KernelContext(member && Files.isDirectory(copies) ? copies : null, kallsyms, warnings);
        try {
            if (!Files.isRegularFile(file) || (stdin && !Files.isReadable(file))) {
                Pipe pipe = new Pipe(
                        name, stdin ? new FileInputStream(FileDescriptor.in) : new FileInputStream(file.toFile()));
                requireMagic(name, pipe.start());
                return new PerfData(name, pipe::open, true, context);
            }
            try (FileChannel channel = FileChannel.open(file)) {
                requireMagic(name, FileFormat.read(channel, 0, Long.BYTES));
            }
            List<Path> parts = member ? parts(file) : List.of();
            return new PerfData(
                    name,
                    _ -> Input.open(stdin ? name : String.valueOf(file.getFileName()), file, parts),
                    false,
                    context);
        } catch (IOException e) {
            throw unreadable(name, e);
        }
    }

    private static List<Path> parts(Path file) throws IOException {
        try (Stream<Path> siblings = Files.list(file.toAbsolutePath().resolveSibling(""))) {
            List<Path> parts = siblings.filter(
                            path -> String.valueOf(path.getFileName()).matches("data\\.\\d+"))
                    .filter(Files::isRegularFile)
                    .sorted()
                    .toList();
            if (parts.size() > MAX_PARTS) {
                throw new IOException("it has more data files than the limit of " + MAX_PARTS);
            }
            return parts;
        }
    }

    private static void requireMagic(String name, ByteBuffer start) {
        long magic = start.limit() < Long.BYTES ? 0 : start.getLong(0);
        if (magic == FileFormat.MAGIC) {
            return;
        }
        String problem =
                "it is neither a ktrail recording nor perf.data; name the directory that `ktrail record` wrote,"
                        + " or the output of `perf record`";
        if (start.limit() == 0) {
            problem = "it is empty; see whether perf record failed";
        } else if (magic == Long.reverseBytes(FileFormat.MAGIC)) {
            problem = "it is from a big-endian machine, and ktrail knows only x86_64; use perf script";
        } else if (magic == OLD_MAGIC) {
            problem = "it is in perf's first format; record it again with perf 6.1 or later";
        }
        throw new KtrailException("cannot read " + name + ": " + problem);
    }

    static KtrailException unreadable(String name, IOException cause) {
        String remedy =
                cause instanceof AccessDeniedException ? "; perf lets only the owner read, so use sudo or chown" : "";
        return new KtrailException("cannot read " + name + ": " + FileErrors.reason(cause) + remedy, cause);
    }

    public boolean isPipe() {
        return pipe;
    }

    /** A perf.data has no index, so this takes a pass, though one that keeps nothing. */
    @Override
    public @Nullable Span span() {
        if (span == null) {
            long offsetNs = 0;
            long firstNs = 0;
            long lastNs = 0;
            try (BatchSource source = new PerfDataSource(input(false), Set.of(), null)) {
                for (Batch batch = source.next(); batch != null; batch = source.next()) {
                    if (batch instanceof Batch.RunStart(RunStarted run)) {
                        firstNs = run.monoNs();
                        offsetNs = Objects.requireNonNullElse(run.wallNs(), firstNs) - firstNs;
                    } else if (batch instanceof Batch.Mark mark) {
                        lastNs = mark.timeNs();
                    }
                }
            }
            span = new Span(firstNs + offsetNs, lastNs + offsetNs);
        }
        return span;
    }

    @Override
    public long bytes() {
        try (Input input = input(false)) {
            Path copies = context.directory();
            return input.bytes() + (copies == null ? 0 : sizeOfFilesIn(copies));
        } catch (IOException e) {
            throw unreadable(name, e);
        }
    }

    private static long sizeOfFilesIn(Path directory) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.mapToLong(file -> file.toFile().length()).sum();
        }
    }

    @Override
    public BatchSource read(Query query) {
        return new PerfDataSource(input(query.follow()), query.streams(), context);
    }

    private Input input(boolean follow) {
        try {
            return opener.open(follow);
        } catch (IOException e) {
            throw unreadable(name, e);
        }
    }
}
