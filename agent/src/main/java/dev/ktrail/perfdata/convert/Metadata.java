package dev.ktrail.perfdata.convert;

import dev.ktrail.format.DamagedException;
import dev.ktrail.format.Units;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.perfdata.file.Attr;
import dev.ktrail.perfdata.file.FileFormat;
import dev.ktrail.perfdata.file.OwnFacts;
import dev.ktrail.perfdata.file.TracingData;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a file says of itself, whether in its header or, in a pipe, in records ahead of the kernel's. */
public final class Metadata {
    /** The largest feature or tracing data that is read. */
    public static final int MAX_SECTION_BYTES = 64 << 20;

    /** The features that are of use, and what to call them when they are unreadable. */
    public static final Map<Integer, String> FEATURES = Map.of(
            FileFormat.FEATURE_TRACING_DATA, "the tracepoint formats",
            FileFormat.FEATURE_BUILD_ID, "the build ids",
            FileFormat.FEATURE_HOSTNAME, "the host's name",
            FileFormat.FEATURE_RELEASE, "the kernel's release",
            FileFormat.FEATURE_VERSION, "perf's version",
            FileFormat.FEATURE_ARCH, "the architecture",
            FileFormat.FEATURE_CPUS, "the number of CPUs",
            FileFormat.FEATURE_EVENT_NAMES, "the events' names",
            FileFormat.FEATURE_CLOCK, "the wall clock");

    private static final int BUILD_ID_OFFSET = 12;
    private static final int BUILD_ID_NAME_OFFSET = 36;

    public final EventTable events = new EventTable();

    private final Map<Long, TracingData.Format> formats = new HashMap<>();
    private final Map<Integer, String> texts = new HashMap<>();
    private final List<Fact> ownFacts = new ArrayList<>();
    private final Problems problems;
    private final String file;
    private long formatChars;
    private @Nullable String kernelBuildId;
    private @Nullable Integer cpus;
    private @Nullable ClockPair clock;

    public Metadata(String file, Problems problems) {
        this.file = file;
        this.problems = problems;
    }

    /** Takes one of perf's own records, positioned after its header; those of no use are ignored. */
    public void record(ByteBuffer record) {
        switch (FileFormat.type(record)) {
            case FileFormat.RECORD_ATTR -> {
                int size = FileFormat.take(record.duplicate(), 8).getInt(4);
                events.add(new Attr(FileFormat.take(record, size)), record);
            }
            case FileFormat.RECORD_ID_INDEX -> events.readIndex(record);
            case FileFormat.RECORD_BUILD_ID -> buildId(record);
            case FileFormat.RECORD_FEATURE -> feature((int) record.getLong(), record);
            default -> {}
        }
    }

    public void feature(int feature, ByteBuffer in) {
        String name = FEATURES.get(feature);
        if (name != null) {
            problems.parse(file, name, () -> parseFeature(feature, in));
        }
    }

    public void spareSection(ByteBuffer in) {
        problems.parse(file, "the probe definitions", () -> OwnFacts.read(in, ownFacts::add));
    }

    private void parseFeature(int feature, ByteBuffer in) {
        switch (feature) {
            case FileFormat.FEATURE_TRACING_DATA ->
                TracingData.read(in, this::format, text -> problems.add(file, text));
            case FileFormat.FEATURE_BUILD_ID -> {
                while (in.hasRemaining()) {
                    int size = FileFormat.take(in.duplicate(), 8).getChar(6);
                    buildId(FileFormat.take(in, Math.max(size, BUILD_ID_NAME_OFFSET)));
                }
            }
            case FileFormat.FEATURE_CPUS -> cpus = FileFormat.take(in, 8).getInt(4);
            case FileFormat.FEATURE_EVENT_NAMES -> eventNames(in);
            case FileFormat.FEATURE_CLOCK -> {
                ByteBuffer data = FileFormat.take(in, 24);
                clock = new ClockPair(data.getLong(16), data.getLong(8));
            }
            default -> texts.put(feature, FileFormat.sizedText(in));
        }
    }

    private void format(TracingData.Format format) {
        formatChars += format.text().length();
        if (formatChars > MAX_SECTION_BYTES) {
            throw new DamagedException("tracepoint formats exceed the limit of " + Units.formatSize(MAX_SECTION_BYTES));
        }
        formats.put((long) format.id(), format);
    }

    /** {@code u32 count | u32 attr size | count x attr, u32 ids, name, ids}, in the order of the attrs. */
    private void eventNames(ByteBuffer in) {
        int count = Math.min(in.getInt(), events.all().size());
        int attrBytes = in.getInt();
        for (int i = 0; i < count; i++) {
            FileFormat.skip(in, attrBytes, 1);
            int ids = in.getInt();
            events.all().get(i).name = FileFormat.sizedText(in);
            FileFormat.skip(in, ids, Long.BYTES);
        }
    }

    /** {@code header | s32 pid | 20 bytes of id, 4 more | file name}. */
    private void buildId(ByteBuffer record) {
        FileFormat.skip(record.position(0), BUILD_ID_NAME_OFFSET, 1);
        boolean host = (FileFormat.misc(record) & FileFormat.MISC_MODE_MASK) == FileFormat.MISC_KERNEL;
        if (host && FileFormat.text(record).equals(FileFormat.KERNEL_MAP)) {
            byte[] id = new byte[FileFormat.BUILD_ID_BYTES];
            record.get(BUILD_ID_OFFSET, id);
            kernelBuildId = HexFormat.of().formatHex(id);
        }
    }

    TracingData.@Nullable Format formatOf(Attr attr) {
        return attr.type() == Attr.TYPE_TRACEPOINT ? formats.get(attr.config()) : null;
    }

    /** The facts of one type that ktrail's own export left in the file. */
    <T extends Fact> List<T> own(Class<T> type) {
        return ownFacts.stream().filter(type::isInstance).map(type::cast).toList();
    }

    boolean isExport() {
        return !ownFacts.isEmpty();
    }

    @Nullable
    String architecture() {
        return texts.get(FileFormat.FEATURE_ARCH);
    }

    /** The run that the file is. Perf reads the clocks, if it does, before it opens any event.
     *
     * @param firstRecordNs {@code Long.MAX_VALUE} if there is none
     * @param mappedBuildId what the kernel's mapping says, for a header that does not */
    RunStarted run(long firstRecordNs, @Nullable String mappedBuildId) {
        long startNs = firstRecordNs == Long.MAX_VALUE ? 0 : firstRecordNs - 1;
        Long wallNs = null;
        if (clock != null) {
            startNs = Math.clamp(clock.monoNs(), 0, Math.min(firstRecordNs - 1, Stamp.MAX_TIME_NS));
            wallNs = clock.wallNs() + startNs - clock.monoNs();
        }
        RunStarted original = own(RunStarted.class).stream().findFirst().orElse(null);
        String version = texts.get(FileFormat.FEATURE_VERSION);
        return new RunStarted(
                texts.get(FileFormat.FEATURE_HOSTNAME),
                original == null ? null : original.bootId(),
                texts.get(FileFormat.FEATURE_RELEASE),
                kernelBuildId != null ? kernelBuildId : mappedBuildId,
                original != null ? original.recorder() : version == null ? "perf" : "perf " + version,
                null,
                cpus,
                startNs,
                wallNs);
    }
}
