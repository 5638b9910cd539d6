package dev.ktrail.symbols.elf;

import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.elf.ElfHeaders.Segment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What the dynamic loader reads. It needs no section headers, so it serves files that have lost theirs. */
final class DynamicSection {
    static final long DT_NEEDED = 1;
    static final long DT_RPATH = 15;
    static final long DT_RUNPATH = 29;
    private static final long DT_PLTRELSZ = 2;
    private static final long DT_HASH = 4;
    private static final long DT_STRTAB = 5;
    private static final long DT_SYMTAB = 6;
    private static final long DT_RELA = 7;
    private static final long DT_RELASZ = 8;
    private static final long DT_STRSZ = 10;
    private static final long DT_JMPREL = 23;
    private static final long DT_GNU_HASH = 0x6ffffef5;
    private static final long DT_VERSYM = 0x6ffffff0;
    private static final long DT_VERDEF = 0x6ffffffc;
    private static final long DT_VERDEFNUM = 0x6ffffffd;
    private static final int VER_FLG_BASE = 1;
    private static final int MAX_VERSION_NAME_BYTES = 255;
    private static final int MAX_SLOTS = 1 << 19;
    private static final int RELA_BYTES = 24;
    private static final int ENTRY_BYTES = 16;
    private static final int MAX_ENTRIES = 2048;

    private record Entry(long tag, long value) {}

    /** Takes a relocation: the address that it fills, the index of its dynamic symbol or 0, and its addend. */
    interface RelocationVisitor {
        void relocation(long address, long symbol, long addend) throws IOException;
    }

    private final FileBytes file;
    private final ElfHeaders headers;
    private final List<Entry> entries = new ArrayList<>();

    DynamicSection(FileBytes file, ElfHeaders headers) throws IOException {
        this.file = file;
        this.headers = headers;
        Optional<Segment> segment = headers.segments().stream()
                .filter(candidate -> candidate.type() == ElfHeaders.PT_DYNAMIC)
                .findFirst();
        long count = Math.min(segment.map(Segment::fileSize).orElse(0L) / ENTRY_BYTES, MAX_ENTRIES);
        for (long index = 0; index < count; index++) {
            ByteBuffer entry = file.read(segment.orElseThrow().offset() + index * ENTRY_BYTES, ENTRY_BYTES);
            if (entry.getLong(0) == 0) {
                break;
            }
            entries.add(new Entry(entry.getLong(0), entry.getLong(8)));
        }
    }

    List<String> strings(long tag) throws IOException {
        List<String> found = new ArrayList<>();
        for (Entry entry : entries) {
            if (entry.tag() == tag) {
                found.add(file.string(offsetOf(DT_STRTAB) + entry.value(), SymbolTable.MAX_NAME_BYTES));
            }
        }
        return found;
    }

    /**
     * The versions that the file defines, by index. A definition is u16 revision, u16 flags, u16 index, u16 count, u32
     * hash, and u32 distances to its name's entry and to the next definition.
     */
    Map<Integer, String> versionNames() throws IOException {
        Map<Integer, String> names = new HashMap<>();
        long at = headers.fileOffset(value(DT_VERDEF), 0).orElse(-1);
        for (long left = Math.min(value(DT_VERDEFNUM), MAX_ENTRIES); left > 0 && file.holds(at, 20); left--) {
            ByteBuffer definition = file.read(at, 20);
            if ((definition.getChar(2) & VER_FLG_BASE) == 0) {
                long name = offsetOf(DT_STRTAB) + u32(at + definition.getInt(12));
                names.put((int) definition.getChar(4), file.string(name, MAX_VERSION_NAME_BYTES));
            }
            at += definition.getInt(16);
        }
        return names;
    }

    void forEachRelocation(RelocationVisitor visitor) throws IOException {
        forEachRelocation(DT_RELA, value(DT_RELASZ), visitor);
        forEachRelocation(DT_JMPREL, value(DT_PLTRELSZ), visitor);
    }

    private void forEachRelocation(long tag, long bytes, RelocationVisitor visitor) throws IOException {
        long table = bytes == 0 ? 0 : offsetOf(tag);
        for (long at = 0; at + RELA_BYTES <= bytes; at += RELA_BYTES) {
            ByteBuffer row = file.read(table + at, RELA_BYTES);
            visitor.relocation(row.getLong(0), row.getLong(8) >>> Integer.SIZE, row.getLong(16));
        }
    }

    /** For each slot that the loader fills with a symbol's address, that symbol's index. */
    Map<Long, Long> slots() throws IOException {
        Map<Long, Long> slots = new HashMap<>();
        forEachRelocation((address, symbol, _) -> {
            if (symbol != 0 && slots.size() < MAX_SLOTS) {
                slots.put(address, symbol);
            }
        });
        return slots;
    }

    String symbolName(long index) throws IOException {
        long name = u32(offsetOf(DT_SYMTAB) + index * SymbolTable.ENTRY_BYTES);
        return file.string(offsetOf(DT_STRTAB) + name, SymbolTable.MAX_NAME_BYTES);
    }

    Optional<SymbolTable> symbolTable() throws IOException {
        if (value(DT_SYMTAB) == 0 || (value(DT_HASH) == 0 && value(DT_GNU_HASH) == 0)) {
            return Optional.empty();
        }
        long count = value(DT_HASH) != 0 ? u32(offsetOf(DT_HASH) + 4) : gnuHashCount(offsetOf(DT_GNU_HASH));
        long versions = value(DT_VERSYM) == 0 ? 0 : offsetOf(DT_VERSYM);
        return Optional.of(new SymbolTable(offsetOf(DT_SYMTAB), count, offsetOf(DT_STRTAB), value(DT_STRSZ), versions));
    }

    /**
     * The table states no count. It is u32 buckets, u32 first hashed symbol, u32 bloom words, u32 shift, the u64 bloom
     * words, the buckets, then a word for each hashed symbol whose low bit ends a chain. The last chain ends the table.
     */
    private long gnuHashCount(long table) throws IOException {
        long bucketCount = u32(table);
        long firstHashed = u32(table + 4);
        long buckets = table + 16 + Long.BYTES * u32(table + 8);
        long last = 0;
        for (long index = 0; index < Math.min(bucketCount, SymbolTable.MAX_SYMBOLS); index++) {
            last = Math.max(last, u32(buckets + 4 * index));
        }
        if (last < firstHashed) {
            return firstHashed;
        }
        long chains = buckets + 4 * bucketCount;
        while (last <= SymbolTable.MAX_SYMBOLS && (u32(chains + 4 * (last - firstHashed)) & 1) == 0) {
            last++;
        }
        return last + 1;
    }

    private long u32(long offset) throws IOException {
        return Integer.toUnsignedLong(file.read(offset, Integer.BYTES).getInt());
    }

    private long value(long tag) {
        return entries.stream()
                .filter(entry -> entry.tag() == tag)
                .mapToLong(Entry::value)
                .findFirst()
                .orElse(0);
    }

    private long offsetOf(long tag) {
        return headers.fileOffset(value(tag), 0)
                .orElseThrow(() -> new MalformedException("is damaged: its dynamic section points outside the file"));
    }
}
