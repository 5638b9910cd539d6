package dev.ktrail.symbols.elf;

import dev.ktrail.symbols.MalformedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/** Reads notes: u32 owner length, u32 description length, u32 type, then both, each padded to the area's alignment. */
final class ElfNotes {
    private static final int HEADER_BYTES = 12;
    private static final int NT_GNU_BUILD_ID = 3;
    private static final int MAX_BUILD_ID_BYTES = 64;
    private static final long MAX_BYTES = 16 << 20;

    private record Area(long offset, long size, long align) {}

    private ElfNotes() {}

    /** In lower-case hex. */
    static Optional<String> buildId(FileBytes file, ElfHeaders headers) throws IOException {
        return buildId(file, areas(headers));
    }

    /** The same from a file that holds only notes, as those of sysfs do. */
    static Optional<String> buildId(FileBytes notes) throws IOException {
        return buildId(notes, List.of(new Area(0, notes.size(), Integer.BYTES)));
    }

    private static Optional<String> buildId(FileBytes file, List<Area> areas) throws IOException {
        return find(file, areas, "GNU", NT_GNU_BUILD_ID).stream()
                .filter(id -> id.limit() > 1 && id.limit() <= MAX_BUILD_ID_BYTES)
                .map(ElfNotes::hex)
                .findFirst();
    }

    private static String hex(ByteBuffer id) {
        byte[] bytes = new byte[id.limit()];
        id.get(0, bytes);
        return HexFormat.of().formatHex(bytes);
    }

    /** The descriptions of the notes with this owner and type. */
    static List<ByteBuffer> find(FileBytes file, ElfHeaders headers, String owner, int type) throws IOException {
        return find(file, areas(headers), owner, type);
    }

    private static List<ByteBuffer> find(FileBytes file, List<Area> areas, String owner, int type) throws IOException {
        List<ByteBuffer> found = new ArrayList<>();
        long budget = MAX_BYTES;
        for (Area area : areas) {
            file.require(area.offset(), area.size(), "the notes");
            budget -= area.size();
            if (budget < 0) {
                throw new MalformedException("has more than the limit of " + (MAX_BYTES >> 20) + " MiB of notes");
            }
            long mask = area.align() == 8 ? 7 : 3;
            for (long at = 0; at + HEADER_BYTES <= area.size(); ) {
                ByteBuffer header = file.read(area.offset() + at, HEADER_BYTES);
                long ownerBytes = Integer.toUnsignedLong(header.getInt(0));
                long start = (at + HEADER_BYTES + ownerBytes + mask) & ~mask;
                long end = start + Integer.toUnsignedLong(header.getInt(4));
                if (end > area.size()) {
                    // Post-link tools leave ragged note areas in programs that run well: keep the notes before.
                    break;
                }
                if (header.getInt(8) == type
                        && ownerBytes > owner.length()
                        && file.string(area.offset() + at + HEADER_BYTES, owner.length() + 1)
                                .equals(owner)) {
                    found.add(file.read(area.offset() + start, (int) (end - start)));
                }
                at = (end + mask) & ~mask;
            }
        }
        return found;
    }

    /** USDT notes are not loaded, so only a section shows them; segments serve when sections are gone. */
    private static List<Area> areas(ElfHeaders headers) {
        if (headers.sections().isEmpty()) {
            return headers.segments().stream()
                    .filter(segment -> segment.type() == ElfHeaders.PT_NOTE)
                    .map(segment -> new Area(segment.offset(), segment.fileSize(), segment.align()))
                    .toList();
        }
        return headers.sections().stream()
                .filter(section -> section.type() == ElfHeaders.SHT_NOTE)
                .map(section -> new Area(section.offset(), section.size(), section.align()))
                .toList();
    }
}
