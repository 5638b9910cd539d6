package dev.ktrail.inventory.tables;

import dev.ktrail.symbols.btf.Layouts;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One walk's view of kernel memory. It takes no lock, so any pointer may lead to memory that was freed: every loop is
 * bounded, and what cannot be followed ends the walk with a {@link TornException}. Members are named as
 * {@code struct.member}.
 */
final class KernelMemory {
    private static final int BLOCK_BYTES = Footprint.BLOCK_BYTES;
    /** Some 2,000 attachments. A walk that needs more starts its cache anew, and leaves no footprint. */
    private static final int MAX_BLOCKS = 8192;

    /** Several ops that each filter all of a large kernel's functions stay well below this. */
    private static final int MAX_READS = 1 << 24;

    private static final int MAX_ELEMENTS = 1 << 18;
    private static final int MAX_STRING_BYTES = 4096;

    /** The memory changed under the walk. */
    static final class TornException extends RuntimeException {
        private static final long serialVersionUID = 1;

        TornException(String what) {
            super(what, null, false, false);
        }
    }

    private final KernelTables.Source source;
    private final Layouts layouts;
    private final Map<String, Long> symbols;
    private final Map<Long, Footprint.Block> blocks = new HashMap<>();
    private Footprint.@Nullable Block latest;
    private boolean forgot;
    private int reads;

    KernelMemory(KernelTables.Source source, Layouts layouts, Map<String, Long> symbols) {
        this.source = source;
        this.layouts = layouts;
        this.symbols = symbols;
    }

    /** 0 if this kernel lacks it. */
    long symbol(String name) {
        if (!KernelTables.SYMBOLS.contains(name)) {
            throw new IllegalArgumentException(name + " was not looked up");
        }
        return symbols.getOrDefault(name, 0L);
    }

    boolean is(long address, String symbol) {
        return address != 0 && address == symbol(symbol);
    }

    boolean has(String member) {
        return layouts.has(member);
    }

    long word(long address) {
        return Integer.toUnsignedLong(int32(address)) | (long) int32(address + Integer.BYTES) << Integer.SIZE;
    }

    /** A member that is a pointer or a long. */
    long word(long struct, String member) {
        return word(member(struct, member));
    }

    int int32(long address) {
        if (address % Integer.BYTES != 0) {
            throw new TornException("a pointer is misaligned");
        }
        return Footprint.int32(block(address), (int) (address & (BLOCK_BYTES - 1)));
    }

    long u32(long struct, String member) {
        return Integer.toUnsignedLong(int32(member(struct, member)));
    }

    /** A member's address. */
    long member(long struct, String member) {
        return struct + layouts.offset(member);
    }

    /** As {@code container_of}. */
    long container(long address, String member) {
        return address - layouts.offset(member);
    }

    /** The addresses of an array's structs. */
    long[] array(long start, String struct, long count) {
        return addresses(start, layouts.size(struct), count);
    }

    long element(long array, String struct, long index) {
        return array + index * layouts.size(struct);
    }

    long[] addresses(long start, int stride, long count) {
        if (count < 0 || count > MAX_ELEMENTS) {
            throw new TornException("an array is impossibly long");
        }
        long[] addresses = new long[(int) count];
        Arrays.setAll(addresses, index -> start + (long) index * stride);
        return addresses;
    }

    /** The structs of an array that ends with one whose {@code member} is null. None for a null array. */
    List<Long> terminated(long start, String struct, String member) {
        List<Long> found = new ArrayList<>();
        for (long at = start; start != 0 && word(at, struct + "." + member) != 0; at += layouts.size(struct)) {
            add(found, at);
        }
        return found;
    }

    /** The structs on a {@code list_head}. None for a null head, as that of a table which the kernel lacks. */
    List<Long> list(long head, String member) {
        return head == 0 ? List.of() : chain(word(head), head, 0, layouts.offset(member));
    }

    /** The structs in an array of {@code hlist_head}. */
    List<Long> hashTable(long heads, long buckets, String member) {
        List<Long> found = new ArrayList<>();
        for (long head : addresses(heads, Long.BYTES, heads == 0 ? 0 : buckets)) {
            chain(word(head), 0, 0, layouts.offset(member)).forEach(struct -> add(found, struct));
        }
        return found;
    }

    /** The structs that point at one another, from {@code first} up to {@code end}. */
    List<Long> linked(long first, long end, String next) {
        return chain(first, end, layouts.offset(next), 0);
    }

    private List<Long> chain(long first, long end, int nextOffset, int nodeOffset) {
        List<Long> found = new ArrayList<>();
        for (long node = first; node != end; node = word(node + nextOffset)) {
            add(found, node - nodeOffset);
        }
        return found;
    }

    /** Adds to what a loop has found, unless that has grown so long that the loop must be running in a circle. */
    static void add(List<Long> found, long address) {
        if (found.size() == MAX_ELEMENTS) {
            throw new TornException("a list does not end");
        }
        found.add(address);
    }

    String string(long address) {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        for (long at = address; text.size() < MAX_STRING_BYTES; at++) {
            byte letter = block(at)[(int) (at & (BLOCK_BYTES - 1))];
            if (letter == 0) {
                return text.toString(StandardCharsets.UTF_8);
            }
            text.write(letter);
        }
        throw new TornException("a name does not end");
    }

    /** Null if it was too large to keep. */
    @Nullable
    Footprint footprint() {
        return forgot ? null : new Footprint(blocks.values());
    }

    /** The block that holds an address, whose word counts as used from now on. */
    private byte[] block(long address) {
        if (address >= 0 || ++reads > MAX_READS) {
            throw new TornException(address >= 0 ? "a pointer leads out of the kernel" : "the tables do not end");
        }
        long start = address & -BLOCK_BYTES;
        Footprint.Block block = latest;
        if (block == null || block.start != start) {
            if (blocks.size() == MAX_BLOCKS) {
                blocks.clear();
                forgot = true;
            }
            block = blocks.computeIfAbsent(start, this::read);
            latest = block;
        }
        block.used.set((int) (address - start) / Integer.BYTES);
        return block.bytes;
    }

    private Footprint.Block read(long start) {
        Footprint.Block block = new Footprint.Block(start);
        try {
            source.read(start, block.bytes);
        } catch (IOException e) {
            throw new TornException("a pointer leads to no memory");
        }
        return block;
    }
}
