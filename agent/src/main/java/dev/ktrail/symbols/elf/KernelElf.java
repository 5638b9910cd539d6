package dev.ktrail.symbols.elf;

import dev.ktrail.format.Blob;
import dev.ktrail.format.Units;
import dev.ktrail.symbols.MalformedException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A vmlinux or a module, as its sections, symbols and relocations. Any method throws {@link MalformedException} when it
 * meets damage. For one thread.
 */
public final class KernelElf implements Closeable {
    private static final int SHT_PROGBITS = 1;
    private static final int SHT_RELA = 4;
    private static final int SHF_WRITE = 1;
    private static final int SHF_ALLOC = 2;
    private static final int SHF_EXECINSTR = 4;
    private static final int STB_WEAK = 2;
    private static final int RELA_BYTES = 24;
    private static final int RELAS_AT_ONCE = 2048;
    private static final int KSYM_NAME_LEN = 512;
    private static final long MAX_SECTION_BYTES = 128 << 20;

    /**
     * A section that takes up memory.
     *
     * @param stored whether the file has its content, and the kernel takes that as it is
     */
    public record Section(
            int index,
            String name,
            long address,
            long offset,
            int size,
            boolean stored,
            boolean executable,
            boolean writable) {}

    /** @param section an index, or one of ELF's special ones */
    public record Symbol(String name, int section, long value, boolean weak) {}

    /** Takes one entry of a RELA section. */
    @FunctionalInterface
    public interface RelocationVisitor {
        void relocation(long offset, int type, int symbol, long addend) throws IOException;
    }

    private final FileBytes file;
    private final ElfHeaders headers;
    private final List<Section> sections = new ArrayList<>();
    private final Map<Integer, List<ElfHeaders.Section>> relocations = new HashMap<>();
    private final SymbolTable symbols;

    private KernelElf(FileBytes file) throws IOException {
        this.file = file;
        this.headers = ElfHeaders.readSections(file);
        long claimed = 0;
        for (int index = 0; index < headers.sections().size(); index++) {
            ElfHeaders.Section section = headers.sections().get(index);
            if (section.type() != ElfHeaders.SHT_NOBITS) {
                file.require(section.offset(), section.size(), "all of its sections");
                claimed += section.size();
            }
            if (section.type() == SHT_RELA) {
                relocations
                        .computeIfAbsent(section.info(), _ -> new ArrayList<>())
                        .add(section);
            } else if ((section.flags() & SHF_ALLOC) != 0) {
                sections.add(section(index, section));
            }
        }
        // Sections that overlap could otherwise make a small file take hours.
        if (claimed > file.size()) {
            throw new MalformedException("is damaged: its sections overlap");
        }
        symbols = headers.section(ElfHeaders.SHT_SYMTAB)
                .map(table -> SymbolTable.of(headers, table))
                .orElse(new SymbolTable(0, 0, 0, 0, 0));
        if (symbols.count() > SymbolTable.MAX_SYMBOLS) {
            throw new MalformedException("has more than the limit of " + SymbolTable.MAX_SYMBOLS + " symbols");
        }
    }

    public static KernelElf open(Path path) throws IOException {
        FileBytes file = FileBytes.open(path);
        try {
            return new KernelElf(file);
        } catch (IOException | RuntimeException e) {
            file.close();
            throw e;
        }
    }

    public static KernelElf of(Blob content) throws IOException {
        return new KernelElf(FileBytes.of(content));
    }

    /** The build id among the notes that sysfs shows of the kernel or of a module. */
    public static Optional<String> buildId(byte[] notes) throws IOException {
        return ElfNotes.buildId(FileBytes.of(Blob.of(notes)));
    }

    public Optional<String> buildId() throws IOException {
        return ElfNotes.buildId(file, headers);
    }

    public boolean isModule() {
        return headers.type() == ElfHeaders.ET_REL;
    }

    public List<Section> sections() {
        return sections;
    }

    public byte[] bytes(long offset, int length) throws IOException {
        return file.read(offset, length).array();
    }

    /** What follows the ELF file proper. */
    public ByteBuffer appendix(int maxBytes) throws IOException {
        long end = ElfHeaders.end(file);
        if (file.size() - end > maxBytes) {
            throw new MalformedException("has more than the limit of " + Units.formatSize(maxBytes) + " after its end");
        }
        return file.read(end, (int) (file.size() - end));
    }

    public int symbolCount() {
        return (int) symbols.count();
    }

    public Symbol symbol(int index) throws IOException {
        if (index < 0 || index >= symbols.count()) {
            throw new MalformedException("is damaged: a relocation has no symbol");
        }
        ByteBuffer entry =
                file.read(symbols.offset() + (long) index * SymbolTable.ENTRY_BYTES, SymbolTable.ENTRY_BYTES);
        long name = symbols.strings() + Integer.toUnsignedLong(entry.getInt(0));
        return new Symbol(
                file.string(name, KSYM_NAME_LEN), entry.getChar(6), entry.getLong(8), entry.get(4) >> 4 == STB_WEAK);
    }

    public void forEachRelocation(Section section, RelocationVisitor visitor) throws IOException {
        for (ElfHeaders.Section table : relocations.getOrDefault(section.index(), List.of())) {
            long count = table.size() / RELA_BYTES;
            for (long done = 0; done < count; done += RELAS_AT_ONCE) {
                ByteBuffer rows = file.read(
                        table.offset() + done * RELA_BYTES, (int) Math.min(RELAS_AT_ONCE, count - done) * RELA_BYTES);
                while (rows.hasRemaining()) {
                    visitor.relocation(rows.getLong(), rows.getInt(), rows.getInt(), rows.getLong());
                }
            }
        }
    }

    private static Section section(int index, ElfHeaders.Section header) {
        if (header.size() < 0 || header.size() > MAX_SECTION_BYTES) {
            throw new MalformedException(
                    "has a section of more than the limit of " + Units.formatSize(MAX_SECTION_BYTES));
        }
        return new Section(
                index,
                header.name(),
                header.address(),
                header.offset(),
                (int) header.size(),
                header.type() == SHT_PROGBITS || header.type() == ElfHeaders.SHT_NOTE,
                (header.flags() & SHF_EXECINSTR) != 0,
                (header.flags() & SHF_WRITE) != 0);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
