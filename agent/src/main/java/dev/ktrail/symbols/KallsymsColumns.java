package dev.ktrail.symbols;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Gathers lines for a {@link Kallsyms}. The kernel image's come sorted; those of modules do not. */
final class KallsymsColumns {
    private final KallsymsText text;
    private long[] addresses = new long[256];
    private int[] starts = new int[addresses.length];
    private @Nullable String @Nullable [] modules;
    private int size;
    /** How many of the first lines are in order. */
    private int sorted;

    KallsymsColumns(KallsymsText text) {
        this.text = text;
    }

    void add(KallsymsReader line) {
        if (size == addresses.length) {
            addresses = Arrays.copyOf(addresses, size + size / 2);
            starts = Arrays.copyOf(starts, addresses.length);
            modules = modules == null ? null : Arrays.copyOf(modules, addresses.length);
        }
        addresses[size] = line.address();
        starts[size] = text.add(line.type(), line.buffer(), line.nameStart(), line.nameLength());
        if (line.module() != null) {
            if (modules == null) {
                modules = new String[addresses.length];
            }
            modules[size] = line.module();
        }
        if (sorted == size && (size == 0 || compare(size - 1, size) <= 0)) {
            sorted++;
        }
        size++;
    }

    Kallsyms table() {
        Integer[] rest = new Integer[size - sorted];
        for (int index = 0; index < rest.length; index++) {
            rest[index] = sorted + index;
        }
        if (rest.length > 1) {
            Arrays.sort(rest, this::compare);
        }
        long[] orderedAddresses = new long[size];
        int[] orderedStarts = new int[size];
        @Nullable String[] orderedModules = new String[modules == null ? 0 : size];
        int head = 0;
        int tail = 0;
        for (int index = 0; index < size; index++) {
            boolean fromHead = tail == rest.length || (head < sorted && compare(head, rest[tail]) <= 0);
            int line = fromHead ? head++ : rest[tail++];
            orderedAddresses[index] = addresses[line];
            orderedStarts[index] = starts[line];
            if (modules != null) {
                orderedModules[index] = modules[line];
            }
        }
        return new Kallsyms(orderedAddresses, orderedStarts, text, modules == null ? null : orderedModules);
    }

    private int compare(int first, int second) {
        return Long.compareUnsigned(addresses[first], addresses[second]);
    }
}
