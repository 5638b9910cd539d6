package dev.ktrail.symbols.elf;

import dev.ktrail.format.Blob;
import dev.ktrail.format.Page;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.elf.ElfHeaders.Section;
import dev.ktrail.symbols.elf.ElfHeaders.Segment;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An x86-64 executable or shared library, open for reading by one thread. Any method throws {@link MalformedException}
 * when it meets damage.
 *
 * <p>A root daemon reads whatever any process maps, so tables are streamed and every size is checked before use. jelf
 * allocates what a file claims and holds whole string tables, which is why it does not serve here.
 */
public final class ElfFile implements Closeable {
    private static final int NT_GO_BUILD_ID = 4;
    private static final int NT_STAPSDT = 3;
    private static final int MAX_FILE_NAME_BYTES = 255;

    private final FileBytes file;
    private final ElfHeaders headers;
    private @Nullable Blob miniDebugInfo;
    private @Nullable Map<Long, Long> slots;

    /** The name of a separate debug file, and the CRC-32 of its content. */
    public record DebugLink(String name, int crc32) {}

    private ElfFile(FileBytes file, ElfHeaders headers) {
        this.file = file;
        this.headers = headers;
    }

    public static ElfFile open(Path path) throws IOException {
        FileBytes file = FileBytes.open(path);
        try {
            return new ElfFile(file, ElfHeaders.read(file));
        } catch (IOException | RuntimeException e) {
            file.close();
            throw e;
        }
    }

    /** Refuses a file that lacks some of its code or data, as a debug file or an unfinished copy does. */
    public void requireLoadable() {
        boolean code = false;
        for (Segment segment : headers.segments()) {
            if (segment.type() == ElfHeaders.PT_LOAD && segment.fileSize() != 0) {
                file.require(segment.offset(), segment.fileSize(), "all of its code and data");
                code |= (segment.flags() & ElfHeaders.PF_X) != 0;
            }
        }
        if (!code
                || headers.section(".text")
                        .filter(text -> text.type() == ElfHeaders.SHT_NOBITS)
                        .isPresent()) {
            throw new MalformedException("holds no code (a separate debug file is found through its program)");
        }
    }

    public boolean positionIndependent() {
        return headers.type() != ElfHeaders.ET_EXEC;
    }

    public long entryPoint() {
        return headers.entry();
    }

    /** The file offset of an instruction; empty if the address is not in an executable segment. */
    public OptionalLong codeOffset(long address) {
        return headers.fileOffset(address, ElfHeaders.PF_X);
    }

    /** The file offset of any initialised byte. */
    public OptionalLong dataOffset(long address) {
        return headers.fileOffset(address, 0);
    }

    /** Whether a writable segment that is mapped before the owner of this byte has the same page of the file. */
    public boolean inEarlierWritablePage(long offset) {
        return headers.segments().stream()
                .filter(segment -> segment.type() == ElfHeaders.PT_LOAD && (segment.flags() & ElfHeaders.PF_W) != 0)
                .mapToLong(segment -> segment.offset() + segment.fileSize())
                .anyMatch(end -> end <= offset && (end - 1) / Page.BYTES == offset / Page.BYTES);
    }

    /** The inverse of {@link #codeOffset}. */
    public OptionalLong codeAddress(long offset) {
        return headers.segments().stream()
                .mapToLong(segment -> offset - segment.offset() + segment.address())
                .filter(address -> codeOffset(address).equals(OptionalLong.of(offset)))
                .findFirst();
    }

    /** Up to {@code length} bytes; fewer at the file's end. */
    public byte[] bytes(long offset, int length) throws IOException {
        return file.read(offset, (int) Math.min(length, file.size() - offset)).array();
    }

    /** Whether the full symbol table is present, and not only the dynamic one. */
    public boolean hasSymbolTable() {
        return headers.section(ElfHeaders.SHT_SYMTAB).isPresent();
    }

    /** Visits the dynamic table, then the full one. An exported symbol is usually in both. */
    public void forEachSymbol(Consumer<ElfSymbol> action) throws IOException {
        Optional<SymbolTable> dynamic = headers.sections().isEmpty()
                ? new DynamicSection(file, headers).symbolTable()
                : headers.section(ElfHeaders.SHT_DYNSYM).map(section -> SymbolTable.of(headers, section));
        if (dynamic.isPresent()) {
            dynamic.get().forEach(file, versionNames(), action);
        }
        Optional<Section> full = headers.section(ElfHeaders.SHT_SYMTAB);
        if (full.isPresent()) {
            SymbolTable.of(headers, full.get()).forEach(file, Map.of(), action);
        }
    }

    /** A debug file keeps the header of the dynamic segment, but not what it points to. */
    private Map<Integer, String> versionNames() throws IOException {
        try {
            return new DynamicSection(file, headers).versionNames();
        } catch (MalformedException absent) {
            return Map.of();
        }
    }

    /** Visits the functions that a stripped file still names, for Go or in .gnu_debugdata, and tells if it has any. */
    public boolean forEachKeptFunction(Consumer<ElfSymbol> action) throws IOException {
        boolean found = isGo() && GoFunctionTable.forEach(file, headers, action);
        Optional<Section> packed = headers.section(".gnu_debugdata");
        if (packed.isEmpty()) {
            return found;
        }
        if (miniDebugInfo == null) {
            miniDebugInfo = MiniDebugInfo.unpack(file, packed.get());
        }
        FileBytes content = FileBytes.of(miniDebugInfo);
        ElfFile inner = new ElfFile(content, ElfHeaders.readSections(content));
        // Another build's addresses would put breakpoints in the middle of instructions.
        if (inner.textRange().isEmpty() || inner.textRange().equals(textRange())) {
            inner.forEachSymbol(action);
            return true;
        }
        return found;
    }

    private Optional<List<Long>> textRange() {
        return headers.section(".text").map(text -> List.of(text.address(), text.size()));
    }

    public boolean hasSection(String name) {
        return headers.section(name).isPresent();
    }

    /** Whether the address is among the linker's stubs for calls that the loader binds. */
    public boolean inPlt(long address) {
        return headers.sections().stream()
                .anyMatch(section ->
                        (section.name().startsWith(".plt") || section.name().equals(".iplt"))
                                && Long.compareUnsigned(address - section.address(), section.size()) < 0);
    }

    /** The symbol whose address the loader puts into this slot of the global offset table. */
    public Optional<String> symbolInSlot(long slot) throws IOException {
        DynamicSection dynamic = new DynamicSection(file, headers);
        if (slots == null) {
            slots = dynamic.slots();
        }
        Long index = slots.get(slot);
        return index == null ? Optional.empty() : Optional.of(dynamic.symbolName(index));
    }

    public boolean isWritable(long address) {
        return headers.fileOffset(address, ElfHeaders.PF_W).isPresent();
    }

    /** The GNU build id in lower-case hex. */
    public Optional<String> buildId() throws IOException {
        return ElfNotes.buildId(file, headers);
    }

    public Optional<DebugLink> debugLink() throws IOException {
        Optional<Section> section = headers.section(".gnu_debuglink");
        if (section.isEmpty()) {
            return Optional.empty();
        }
        String name = file.string(section.get().offset(), MAX_FILE_NAME_BYTES);
        int crcAt = (name.getBytes(StandardCharsets.UTF_8).length + 4) & ~3;
        int crc = file.read(section.get().offset() + crcAt, Integer.BYTES).getInt();
        return name.isEmpty() || name.contains("/") ? Optional.empty() : Optional.of(new DebugLink(name, crc));
    }

    public int crc32() throws IOException {
        return file.crc32();
    }

    public List<UsdtNote> usdtNotes() throws IOException {
        OptionalLong base = headers.section(".stapsdt.base").stream()
                .mapToLong(Section::address)
                .findFirst();
        List<ByteBuffer> notes = ElfNotes.find(file, headers, "stapsdt", NT_STAPSDT);
        return notes.stream().map(note -> UsdtNote.parse(note, base)).toList();
    }

    /** Whether the Go toolchain made it. The marks looked for survive {@code -ldflags="-s -w -buildid="}. */
    public boolean isGo() throws IOException {
        return headers.section(".go.buildinfo").isPresent()
                || headers.sections().stream()
                        .anyMatch(section -> section.name().endsWith(".gopclntab"))
                || !ElfNotes.find(file, headers, "Go", NT_GO_BUILD_ID).isEmpty();
    }

    /** Whether clang compiled any part of it. Each compiler leaves its name in .comment. */
    public boolean hasClangCode() throws IOException {
        Section comment = headers.section(".comment").orElse(null);
        byte[] names =
                comment == null ? new byte[0] : bytes(comment.offset(), Math.clamp(comment.size(), 0, Page.BYTES));
        return new String(names, StandardCharsets.ISO_8859_1).contains("clang version");
    }

    /** Go 1.18 moved the version into the build information itself, and set a flag there to say so. */
    public boolean isGoSince118() throws IOException {
        ElfHeaders.Section information = headers.section(".go.buildinfo").orElse(null);
        byte[] header = information == null ? new byte[0] : bytes(information.offset(), 16);
        return header.length == 16 && (header[15] & 2) != 0;
    }

    /** The libraries that it names, by soname. */
    public List<String> needed() throws IOException {
        return new DynamicSection(file, headers).strings(DynamicSection.DT_NEEDED);
    }

    /** The directories of DT_RPATH, which the loader searches before LD_LIBRARY_PATH unless there is a run path. */
    public List<String> rpath() throws IOException {
        return directories(DynamicSection.DT_RPATH);
    }

    /** The directories of DT_RUNPATH, which the loader searches after LD_LIBRARY_PATH. */
    public List<String> runPath() throws IOException {
        return directories(DynamicSection.DT_RUNPATH);
    }

    private List<String> directories(long tag) throws IOException {
        return new DynamicSection(file, headers)
                .strings(tag).stream()
                        .limit(1)
                        .flatMap(list -> Arrays.stream(list.split(":", -1)))
                        .toList();
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
