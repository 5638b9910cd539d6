package dev.ktrail.perfdata;

import dev.ktrail.format.DamagedException;
import dev.ktrail.perfdata.convert.Metadata;
import dev.ktrail.perfdata.convert.Problems;
import dev.ktrail.perfdata.file.Attr;
import dev.ktrail.perfdata.file.FileFormat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.BitSet;

/** Reads the header of a file that is not in pipe mode, and the attrs and features that it points to. */
final class FileHeader {
    private static final int MIN_ATTR_BYTES = 64;

    /**
     * Where the records lie.
     *
     * @param bytes negative if they run to the end of the file
     */
    record Data(long offset, long bytes) {}

    private final FileChannel channel;
    private final String file;
    private final Metadata metadata;
    private final Problems problems;

    FileHeader(FileChannel channel, String file, Metadata metadata, Problems problems) {
        this.channel = channel;
        this.file = file;
        this.metadata = metadata;
        this.problems = problems;
    }

    Data read() throws IOException {
        ByteBuffer header = FileFormat.read(channel, 0, FileFormat.FILE_HEADER_BYTES);
        if (header.limit() < FileFormat.FILE_HEADER_BYTES || header.getLong(40) < 0 || header.getLong(48) < 0) {
            problems.add(file, "the header is cut short or malformed, so no record can be found");
            return new Data(0, 0);
        }
        Data data = new Data(header.getLong(40), header.getLong(48));
        if (!readAttrs(header.getLong(24), header.getLong(32), header.getLong(16))) {
            problems.add(file, "the list of events is cut short or malformed");
        }
        if (data.bytes() == 0) {
            problems.add(file, "perf record did not finish, so the file lacks event names and tracepoint formats");
            return new Data(data.offset(), -1);
        }
        if (data.bytes() > channel.size() - data.offset()) {
            problems.add(file, "event names and tracepoint formats, which follow the records, are cut off");
            return data;
        }
        readFeatures(BitSet.valueOf(header.slice(72, 8 * FileFormat.FEATURE_WORDS)), data.offset() + data.bytes());
        metadata.spareSection(section(header, 56));
        return data;
    }

    private boolean readAttrs(long offset, long bytes, long entryBytes) throws IOException {
        if (entryBytes < MIN_ATTR_BYTES + FileFormat.SECTION_BYTES || entryBytes > FileFormat.MAX_RECORD_BYTES) {
            return false;
        }
        int attrBytes = (int) entryBytes - FileFormat.SECTION_BYTES;
        for (long done = 0; done < bytes; done += entryBytes) {
            ByteBuffer entry = FileFormat.read(channel, offset + done, (int) entryBytes);
            if (entry.limit() < entryBytes) {
                return false;
            }
            try {
                metadata.events.add(new Attr(entry.slice(0, attrBytes)), section(entry, attrBytes));
            } catch (DamagedException e) {
                problems.add(file, String.valueOf(e.getMessage()));
                return true;
            }
        }
        return true;
    }

    private void readFeatures(BitSet present, long tableOffset) throws IOException {
        ByteBuffer table = FileFormat.read(channel, tableOffset, present.cardinality() * FileFormat.SECTION_BYTES);
        boolean whole = true;
        int row = 0;
        for (int feature = present.nextSetBit(0); feature >= 0; feature = present.nextSetBit(feature + 1)) {
            if (row + FileFormat.SECTION_BYTES > table.limit() || !withinFile(table, row)) {
                whole = false;
            } else if (Metadata.FEATURES.containsKey(feature)) {
                metadata.feature(feature, section(table, row));
            }
            row += FileFormat.SECTION_BYTES;
        }
        if (!whole) {
            problems.add(file, "it is cut short after the records, so event names and formats may be missing");
        }
    }

    private boolean withinFile(ByteBuffer holder, int at) throws IOException {
        long offset = holder.getLong(at);
        return offset >= 0 && Long.compareUnsigned(holder.getLong(at + 8), Math.max(0, channel.size() - offset)) <= 0;
    }

    /** The content of the section that is described at {@code at}, as far as the file and the limit allow. */
    private ByteBuffer section(ByteBuffer holder, int at) throws IOException {
        if (!withinFile(holder, at)) {
            problems.add(file, "it is cut short, or its header points beyond its end");
        }
        return FileFormat.read(
                channel, holder.getLong(at), Math.clamp(holder.getLong(at + 8), 0, Metadata.MAX_SECTION_BYTES));
    }
}
