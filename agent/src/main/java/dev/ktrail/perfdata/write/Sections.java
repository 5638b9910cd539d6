package dev.ktrail.perfdata.write;

import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.perfdata.file.Attr;
import dev.ktrail.perfdata.file.Bytes;
import dev.ktrail.perfdata.file.FileFormat;
import dev.ktrail.perfdata.file.OwnFacts;
import dev.ktrail.perfdata.file.TracingData;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** All of a written file but its records. It follows them, since only then is it known. */
final class Sections {
    /** PERF_RECORD_MISC_BUILD_ID_SIZE. */
    private static final int MISC_SIZED = 1 << 15;

    private final TreeMap<Integer, Bytes> features = new TreeMap<>();
    private final List<ExportedEvents.Entry> events;
    private final Bytes ownFacts;

    Sections(ExportedEvents exported, boolean pokes, RunStarted run, List<Gap> gaps) {
        events = exported.entries(pokes);
        if (!exported.formats().isEmpty()) {
            features.put(FileFormat.FEATURE_TRACING_DATA, TracingData.write(exported.formats()));
        }
        features.put(FileFormat.FEATURE_EVENT_NAMES, eventNames());
        describe(run);
        List<Fact> facts = new ArrayList<>(exported.definitions());
        facts.add(run);
        facts.addAll(gaps);
        ownFacts = OwnFacts.write(facts);
    }

    private void describe(RunStarted run) {
        text(FileFormat.FEATURE_HOSTNAME, run.host());
        text(FileFormat.FEATURE_RELEASE, run.kernelRelease());
        text(FileFormat.FEATURE_VERSION, run.recorder());
        text(FileFormat.FEATURE_ARCH, FileFormat.ARCHITECTURE);
        Integer cpus = run.cpus();
        if (cpus != null) {
            features.put(FileFormat.FEATURE_CPUS, new Bytes().u32(cpus).u32(cpus));
        }
        Long wallNs = run.wallNs();
        if (wallNs != null) {
            features.put(
                    FileFormat.FEATURE_CLOCK,
                    new Bytes().u32(1).u32(Attr.CLOCK_MONOTONIC).u64(wallNs).u64(run.monoNs()));
        }
        // This keeps perf from naming addresses after the kernel that it runs on, though not perf 7.3.
        byte[] id = FileFormat.buildId(run.kernelBuildId());
        if (id.length > 0) {
            Bytes record = new Bytes()
                    .begin(FileFormat.RECORD_BUILD_ID, FileFormat.MISC_KERNEL | MISC_SIZED)
                    .u32(-1);
            record.put(Arrays.copyOf(id, FileFormat.BUILD_ID_BYTES)).u32(id.length);
            features.put(
                    FileFormat.FEATURE_BUILD_ID,
                    record.text(FileFormat.KERNEL_MAP).align().record());
        }
    }

    private void text(int feature, @Nullable String text) {
        if (text != null) {
            features.put(feature, new Bytes().sizedText(text));
        }
    }

    private Bytes eventNames() {
        Bytes names = new Bytes().u32(events.size()).u32(Attr.BYTES);
        for (int i = 0; i < events.size(); i++) {
            names.put(events.get(i).attr().toBytes())
                    .u32(1)
                    .sizedText(events.get(i).name())
                    .u64(i + 1L);
        }
        return names;
    }

    /** Writes what follows the records, which end at {@code dataEnd}, and then the header. */
    void write(FileChannel file, long dataEnd) throws IOException {
        Bytes table = new Bytes();
        Bytes body = new Bytes();
        long bodyOffset = dataEnd + (long) features.size() * FileFormat.SECTION_BYTES;
        BitSet present = new BitSet();
        features.forEach((feature, content) -> {
            present.set(feature);
            table.u64(bodyOffset + body.size()).u64(content.size());
            body.put(content.toArray()).align();
        });
        long idsOffset = bodyOffset + body.size();
        for (int i = 0; i < events.size(); i++) {
            body.u64(i + 1L);
        }
        long attrsOffset = bodyOffset + body.size();
        for (int i = 0; i < events.size(); i++) {
            body.put(events.get(i).attr().toBytes())
                    .u64(idsOffset + (long) i * Long.BYTES)
                    .u64(Long.BYTES);
        }
        long spareOffset = bodyOffset + body.size();
        table.put(body.toArray()).put(ownFacts.toArray()).writeTo(file, dataEnd);

        Bytes header = new Bytes().u64(FileFormat.MAGIC).u64(FileFormat.FILE_HEADER_BYTES);
        header.u64(Attr.BYTES + FileFormat.SECTION_BYTES).u64(attrsOffset).u64(spareOffset - attrsOffset);
        header.u64(FileFormat.FILE_HEADER_BYTES).u64(dataEnd - FileFormat.FILE_HEADER_BYTES);
        header.u64(spareOffset).u64(ownFacts.size());
        header.put(Arrays.copyOf(present.toByteArray(), FileFormat.FEATURE_WORDS * Long.BYTES))
                .writeTo(file, 0);
    }
}
