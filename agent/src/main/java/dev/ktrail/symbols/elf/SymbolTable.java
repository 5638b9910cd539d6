package dev.ktrail.symbols.elf;

import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.elf.ElfHeaders.Section;
import dev.ktrail.symbols.elf.ElfSymbol.Kind;
import dev.ktrail.symbols.elf.ElfSymbol.Version;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where a symbol table lies in its file. An entry is u32 name, u8 info, u8 other, u16 section, u64 value, u64 size.
 *
 * @param versions the offset of the parallel table of u16 version indices, or 0
 */
record SymbolTable(long offset, long count, long strings, long stringBytes, long versions) {
    static final int ENTRY_BYTES = 24;
    static final int MAX_SYMBOLS = 1 << 23;
    static final int MAX_NAME_BYTES = 4096;
    private static final int VERSION_HIDDEN = 0x8000;
    private static final int STT_FILE = 4;

    static SymbolTable of(ElfHeaders headers, Section table) {
        if (table.link() < 0 || table.link() >= headers.sections().size()) {
            throw new MalformedException("is damaged: a symbol table has no string table");
        }
        Section strings = headers.sections().get(table.link());
        long versions = table.type() == ElfHeaders.SHT_DYNSYM
                ? headers.section(ElfHeaders.SHT_GNU_VERSYM)
                        .map(Section::offset)
                        .orElse(0L)
                : 0;
        return new SymbolTable(table.offset(), table.size() / ENTRY_BYTES, strings.offset(), strings.size(), versions);
    }

    /** {@code versionNames} are by index, and matter only for a table that has {@link #versions}. */
    void forEach(FileBytes file, Map<Integer, String> versionNames, Consumer<ElfSymbol> action) throws IOException {
        if (count > MAX_SYMBOLS) {
            throw new MalformedException("has more than the limit of " + MAX_SYMBOLS + " symbols");
        }
        file.require(offset, count * ENTRY_BYTES, "the symbol table");
        file.require(strings, stringBytes, "the symbol names");
        // Names may overlap, so a small file could otherwise ask for gigabytes of them.
        long nameBudget = 4 * stringBytes + 256 * count;
        String source = "";
        for (long index = 1; index < count; index++) {
            ByteBuffer entry = file.read(offset + index * ENTRY_BYTES, ENTRY_BYTES);
            long nameOffset = Integer.toUnsignedLong(entry.getInt(0));
            Kind kind = kind(entry);
            // A source file's entry comes before its local symbols.
            boolean startsSource = (entry.get(4) & 0xf) == STT_FILE;
            if (!startsSource && (kind == null || nameOffset == 0)) {
                continue;
            }
            if (nameOffset >= stringBytes || nameBudget < 0) {
                throw new MalformedException("is damaged: its symbol names do not fit their table");
            }
            String name = file.string(strings + nameOffset, (int) Math.min(MAX_NAME_BYTES, stringBytes - nameOffset));
            nameBudget -= name.length();
            if (startsSource) {
                source = name.substring(name.lastIndexOf('/') + 1);
            } else if (kind != null) {
                int version =
                        versions == 0 ? -1 : file.read(versions + 2 * index, 2).getChar();
                action.accept(symbol(entry, kind, name, version, versionNames, source));
            }
        }
    }

    /** .dynsym has a table of versions; .symtab may spell them into the name, with @@ for the default. */
    private static ElfSymbol symbol(
            ByteBuffer entry, Kind kind, String name, int index, Map<Integer, String> versionNames, String source) {
        int at = name.indexOf('@');
        boolean global = (entry.get(4) & 0xf0) != 0;
        Version version = Version.UNSTATED;
        String qualifier = global ? "" : source;
        if (index >= 0) {
            version = (index & VERSION_HIDDEN) != 0 ? Version.OLD : Version.DEFAULT;
            qualifier = versionNames.getOrDefault(index & ~VERSION_HIDDEN, "");
        } else if (at > 0) {
            version = name.contains("@@") ? Version.DEFAULT : Version.OLD;
            qualifier = name.substring(name.lastIndexOf('@') + 1);
        }
        return new ElfSymbol(
                at > 0 ? name.substring(0, at) : name,
                entry.getLong(8),
                entry.getLong(16),
                kind,
                global,
                version,
                qualifier);
    }

    private static @Nullable Kind kind(ByteBuffer entry) {
        if (entry.getShort(6) == 0) {
            return Kind.IMPORT;
        }
        return switch (entry.get(4) & 0xf) {
            case 0 -> Kind.LABEL;
            case 1, 6 -> Kind.DATA;
            case 2 -> Kind.FUNCTION;
            case 10 -> Kind.IFUNC;
            default -> null;
        };
    }
}
