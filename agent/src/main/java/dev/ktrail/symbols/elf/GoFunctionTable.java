package dev.ktrail.symbols.elf;

import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.elf.ElfHeaders.Segment;
import dev.ktrail.symbols.elf.ElfSymbol.Kind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * The pclntab of Go 1.16 and later, which the runtime needs for tracebacks, and so no stripping removes. The layouts
 * are those of runtime/symtab.go.
 *
 * <p>It is found through the runtime's {@code moduledata}. An external linker may leave it no section of its own, and
 * since Go 1.26 only {@code moduledata} says where the text starts.
 */
final class GoFunctionTable {
    private static final int GO_1_16 = 0xfffffffa;
    private static final int GO_1_18 = 0xfffffff0;
    private static final int GO_1_20 = 0xfffffff1;
    private static final int HEADER_BYTES = 72;
    private static final int MAX_PADDED_HEADER_BYTES = 128;
    private static final int MODULE_TEXT = 22 * Long.BYTES;
    private static final int FLAG_ASSEMBLY = 4;
    private static final int SCAN_BYTES = 64 << 10;

    /** The packages whose assembly may take arguments in registers. Everywhere else it follows ABI0. */
    private static final Pattern RUNTIME = Pattern.compile("(?:runtime|reflect|syscall|internal)[./].*");

    /** Where {@code moduledata} is, and the file offset of the table that it points to. */
    private record Module(long address, long table) {}

    private final FileBytes file;
    private final ElfHeaders headers;
    private final List<Module> modules = new ArrayList<>();

    private GoFunctionTable(FileBytes file, ElfHeaders headers) {
        this.file = file;
        this.headers = headers;
    }

    /** Visits the functions, and tells whether there was a table. */
    static boolean forEach(FileBytes file, ElfHeaders headers, Consumer<ElfSymbol> action) throws IOException {
        GoFunctionTable table = new GoFunctionTable(file, headers);
        table.findModule();
        if (!table.modules.isEmpty()) {
            table.read(table.modules.getFirst(), action);
        }
        return !table.modules.isEmpty();
    }

    private void findModule() throws IOException {
        for (Segment segment : headers.segments()) {
            if (segment.type() == ElfHeaders.PT_LOAD && (segment.flags() & ElfHeaders.PF_W) != 0) {
                scan(segment);
            }
        }
        // In a position-independent file, lld leaves pointers zero, and has their values in relocations alone.
        if (modules.isEmpty()) {
            long[] previous = new long[2];
            new DynamicSection(file, headers).forEachRelocation((address, _, addend) -> {
                if (address == previous[0] + Long.BYTES) {
                    consider(previous[0], previous[1], addend);
                }
                previous[0] = address;
                previous[1] = addend;
            });
        }
    }

    private void scan(Segment segment) throws IOException {
        long previous = 0;
        for (long at = -segment.address() & 7; at < segment.fileSize() && modules.isEmpty(); ) {
            ByteBuffer words = file.read(segment.offset() + at, (int) Math.min(SCAN_BYTES, segment.fileSize() - at));
            for (int index = 0; index + Long.BYTES <= words.limit(); index += Long.BYTES) {
                consider(segment.address() + at + index - Long.BYTES, previous, words.getLong(index));
                previous = words.getLong(index);
            }
            at += words.limit();
        }
    }

    /** {@code moduledata} starts with pointers to the table's header and to the names, which follow the header. */
    private void consider(long address, long header, long names) throws IOException {
        if (names - header <= 0 || names - header > MAX_PADDED_HEADER_BYTES || !modules.isEmpty()) {
            return;
        }
        long table = headers.fileOffset(header, 0).orElse(-1);
        if (file.holds(table, HEADER_BYTES)) {
            ByteBuffer fields = file.read(table, HEADER_BYTES);
            int magic = fields.getInt(0);
            if ((magic == GO_1_16 || magic == GO_1_18 || magic == GO_1_20)
                    && fields.getLong(magic == GO_1_16 ? 24 : 32) == names - header) {
                modules.add(new Module(address, table));
            }
        }
    }

    private long pointerAt(long address) throws IOException {
        OptionalLong offset = headers.fileOffset(address, 0);
        long[] value = {
            offset.isEmpty() ? 0 : file.read(offset.getAsLong(), Long.BYTES).getLong()
        };
        if (value[0] == 0) {
            new DynamicSection(file, headers)
                    .forEachRelocation((place, _, addend) -> value[0] = place == address ? addend : value[0]);
        }
        return value[0];
    }

    /** A row is a function's start and the offset of its {@code _func}; one more row ends the last function. */
    private void read(Module module, Consumer<ElfSymbol> action) throws IOException {
        ByteBuffer header = file.read(module.table(), HEADER_BYTES);
        int magic = header.getInt(0);
        boolean absolute = magic == GO_1_16;
        int word = absolute ? Long.BYTES : Integer.BYTES;
        long count = header.getLong(8);
        long names = module.table() + header.getLong(absolute ? 24 : 32);
        long rows = module.table() + header.getLong(absolute ? 56 : 64);
        long text = absolute ? 0 : pointerAt(module.address() + MODULE_TEXT);
        int flagAt = magic == GO_1_18 ? 37 : 41;
        if (count < 0 || count > SymbolTable.MAX_SYMBOLS) {
            throw new MalformedException("has more than the limit of " + SymbolTable.MAX_SYMBOLS + " symbols");
        }
        // Names may overlap, so a small file could otherwise ask for gigabytes of them.
        long nameBudget = 4 * file.size();
        for (long index = 0; index < count && nameBudget > 0; index++) {
            ByteBuffer row = file.read(rows + index * 2 * word, 3 * word);
            long start = unsigned(row, 0, word);
            ByteBuffer function = file.read(rows + unsigned(row, word, word), flagAt + 1);
            String name = file.string(names + function.getInt(word), SymbolTable.MAX_NAME_BYTES);
            nameBudget -= name.length();
            boolean assembly = (function.get(flagAt) & FLAG_ASSEMBLY) != 0;
            boolean abi0 = assembly && !RUNTIME.matcher(name).matches();
            if (!name.isEmpty()) {
                action.accept(new ElfSymbol(
                        abi0 ? name + ".abi0" : name,
                        text + start,
                        Math.max(0, unsigned(row, 2 * word, word) - start),
                        assembly && !abi0 ? Kind.GO_ASSEMBLY : Kind.FUNCTION,
                        true,
                        ElfSymbol.Version.UNSTATED,
                        ""));
            }
        }
    }

    private static long unsigned(ByteBuffer row, int at, int bytes) {
        return bytes == Long.BYTES ? row.getLong(at) : Integer.toUnsignedLong(row.getInt(at));
    }
}
