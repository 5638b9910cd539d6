package dev.ktrail.symbols.elf;

import dev.ktrail.symbols.MalformedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** The file header and the two header tables of an x86-64 ELF file. Offsets are those of elf(5). */
record ElfHeaders(int type, long entry, List<Segment> segments, List<Section> sections) {
    static final int ET_REL = 1;
    static final int ET_EXEC = 2;
    static final int PT_LOAD = 1;
    static final int PT_DYNAMIC = 2;
    static final int PT_NOTE = 4;
    static final int PF_X = 1;
    static final int PF_W = 2;
    static final int SHT_SYMTAB = 2;
    static final int SHT_NOTE = 7;
    static final int SHT_NOBITS = 8;
    static final int SHT_DYNSYM = 11;
    static final int SHT_GNU_VERSYM = 0x6fffffff;

    static final int MAGIC = 0x464c457f;
    private static final int ET_DYN = 3;
    private static final int EM_X86_64 = 62;
    static final int HEADER_BYTES = 64;
    static final int SEGMENT_BYTES = 56;
    private static final int SECTION_BYTES = 64;
    static final int MAX_SEGMENTS = 1024;
    private static final int MAX_SECTION_NAME_BYTES = 255;

    record Segment(int type, int flags, long offset, long address, long fileSize, long align) {
        boolean holds(long virtualAddress) {
            return type == PT_LOAD && Long.compareUnsigned(virtualAddress - address, fileSize) < 0;
        }
    }

    record Section(
            String name, int type, long flags, long address, long offset, long size, int link, int info, long align) {}

    /** Of an executable or a shared library. */
    static ElfHeaders read(FileBytes file) throws IOException {
        ByteBuffer header = header(file);
        int type = header.getChar(16);
        if (type != ET_EXEC && type != ET_DYN) {
            throw new MalformedException("is an ELF file, but neither an executable nor a shared library");
        }
        return new ElfHeaders(type, header.getLong(24), segments(file, header), sections(file, header));
    }

    /** Of any type, without the segments, which a module does not have. */
    static ElfHeaders readSections(FileBytes file) throws IOException {
        ByteBuffer header = header(file);
        return new ElfHeaders(header.getChar(16), header.getLong(24), List.of(), sections(file, header));
    }

    /** Where the section headers end. The linker puts them last. */
    static long end(FileBytes file) throws IOException {
        ByteBuffer header = header(file);
        return header.getLong(40) + (long) header.getChar(60) * SECTION_BYTES;
    }

    private static ByteBuffer header(FileBytes file) throws IOException {
        if (file.size() < Integer.BYTES || file.read(0, Integer.BYTES).getInt() != MAGIC) {
            boolean script = file.size() >= 2 && file.string(0, 2).equals("#!");
            throw new MalformedException(
                    file.size() == 0
                            ? "is empty, not an ELF file"
                            : script ? "is a script, not an ELF file" : "is not an ELF file");
        }
        file.require(0, HEADER_BYTES, "the ELF header");
        ByteBuffer header = file.read(0, HEADER_BYTES);
        if (header.get(4) != 2 || header.get(5) != 1 || header.getShort(18) != EM_X86_64) {
            throw new MalformedException("is an ELF file, but not for 64-bit x86");
        }
        return header;
    }

    private static List<Segment> segments(FileBytes file, ByteBuffer header) throws IOException {
        long table = header.getLong(32);
        int count = header.getChar(56);
        if (count > MAX_SEGMENTS || header.getChar(54) != SEGMENT_BYTES) {
            throw new MalformedException("is damaged: it has odd program headers, or more than " + MAX_SEGMENTS);
        }
        file.require(table, (long) count * SEGMENT_BYTES, "the program headers");
        List<Segment> segments = new ArrayList<>();
        for (long index = 0; index < count; index++) {
            ByteBuffer row = file.read(table + index * SEGMENT_BYTES, SEGMENT_BYTES);
            segments.add(new Segment(
                    row.getInt(0), row.getInt(4), row.getLong(8), row.getLong(16), row.getLong(32), row.getLong(48)));
        }
        return segments;
    }

    private static List<Section> sections(FileBytes file, ByteBuffer header) throws IOException {
        long table = header.getLong(40);
        int count = header.getChar(60);
        int namesIndex = header.getChar(62);
        if (table == 0 || count == 0) {
            return List.of();
        }
        file.require(table, (long) count * SECTION_BYTES, "the section headers");
        if (header.getChar(58) != SECTION_BYTES || namesIndex >= count) {
            throw new MalformedException("is damaged: it has odd section headers");
        }
        long names = file.read(table + (long) namesIndex * SECTION_BYTES, SECTION_BYTES)
                .getLong(24);
        List<Section> sections = new ArrayList<>();
        for (long index = 0; index < count; index++) {
            ByteBuffer row = file.read(table + index * SECTION_BYTES, SECTION_BYTES);
            String name = file.string(names + Integer.toUnsignedLong(row.getInt(0)), MAX_SECTION_NAME_BYTES);
            sections.add(new Section(
                    name,
                    row.getInt(4),
                    row.getLong(8),
                    row.getLong(16),
                    row.getLong(24),
                    row.getLong(32),
                    row.getInt(40),
                    row.getInt(44),
                    row.getLong(48)));
        }
        return sections;
    }

    Optional<Section> section(String name) {
        return sections.stream().filter(section -> section.name().equals(name)).findFirst();
    }

    Optional<Section> section(int sectionType) {
        return sections.stream()
                .filter(section -> section.type() == sectionType)
                .findFirst();
    }

    /** Where the loadable segment that has all of {@code flags} keeps the byte at {@code address}. */
    OptionalLong fileOffset(long address, int flags) {
        for (Segment segment : segments) {
            if ((segment.flags() & flags) == flags && segment.holds(address)) {
                return OptionalLong.of(address - segment.address() + segment.offset());
            }
        }
        return OptionalLong.empty();
    }
}
