package dev.ktrail.decode;

import dev.ktrail.format.perf.Mmap;
import org.jspecify.annotations.Nullable;

/**
 * A process's executable mappings as a list, newest first. The kernel reports no unmapping, so a newer mapping simply
 * hides what it overlaps. Immutable, so a fork shares its parent's for nothing.
 */
final class AddressSpace {
    static final AddressSpace EMPTY = new AddressSpace(null, null, 0);
    private static final int MAX_MAPPINGS = 4096;

    private final @Nullable Mmap newest;
    private final @Nullable AddressSpace older;
    private final int count;

    private AddressSpace(@Nullable Mmap newest, @Nullable AddressSpace older, int count) {
        this.newest = newest;
        this.older = older;
        this.count = count;
    }

    AddressSpace with(Mmap mapping) {
        AddressSpace kept = count < MAX_MAPPINGS ? this : thinned();
        return new AddressSpace(mapping, kept, kept.count + 1);
    }

    @Nullable
    Mmap at(long address) {
        for (AddressSpace node = this; node != null && node.newest != null; node = node.older) {
            if (Long.compareUnsigned(address - node.newest.address(), node.newest.length()) < 0) {
                return node.newest;
            }
        }
        return null;
    }

    /** A JIT maps code without end. The oldest mappings, the program and its libraries, stay, unless overlapped. */
    private AddressSpace thinned() {
        Mmap[] newestFirst = new Mmap[count];
        int filled = 0;
        for (AddressSpace node = this; node != null && node.newest != null; node = node.older) {
            newestFirst[filled++] = node.newest;
        }
        AddressSpace kept = EMPTY;
        for (int index = count - 1; index >= 0; index--) {
            Mmap mapping = newestFirst[index];
            boolean early = index >= count * 3 / 4 && mapping.equals(at(mapping.address()));
            if (early || index < count / 4) {
                kept = new AddressSpace(mapping, kept, kept.count + 1);
            }
        }
        return kept;
    }
}
