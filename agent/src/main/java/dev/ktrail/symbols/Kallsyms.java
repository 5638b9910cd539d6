package dev.ktrail.symbols;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A kallsyms listing in address order, at about 15 bytes a symbol plus its name. Names repeat, several may share an
 * address, and none has a size. Immutable, so safe for any thread.
 */
public final class Kallsyms {
    public static final Kallsyms EMPTY = new KallsymsColumns(new KallsymsText()).table();

    private final long[] addresses;
    /** Where each symbol has its type and name in the text. */
    private final int[] starts;

    private final KallsymsText text;
    /** Null if every symbol is of the kernel image. */
    private final @Nullable String @Nullable [] modules;

    /** Open addressing by name hash; holds index + 1. Built by the first search for a name. */
    private volatile int @Nullable [] byName;

    /**
     * One line.
     *
     * @param type the letter of nm(1)
     * @param module null for the kernel image
     */
    public record Entry(
            long address, char type, String name, @Nullable String module) {

        public boolean isText() {
            return Kallsyms.isText(type);
        }
    }

    Kallsyms(long[] addresses, int[] starts, KallsymsText text, @Nullable String @Nullable [] modules) {
        this.addresses = addresses;
        this.starts = starts;
        this.text = text;
        this.modules = modules;
    }

    public static Kallsyms parse(InputStream in) throws IOException {
        KallsymsColumns columns = new KallsymsColumns(new KallsymsText());
        for (KallsymsReader line = new KallsymsReader(in); line.next(); ) {
            columns.add(line);
        }
        return columns.table();
    }

    /** A table for each module; lines of the kernel image are left out. */
    public static Map<String, Kallsyms> parseByModule(InputStream in) throws IOException {
        KallsymsText text = new KallsymsText();
        Map<String, KallsymsColumns> columns = new HashMap<>();
        for (KallsymsReader line = new KallsymsReader(in); line.next(); ) {
            String module = line.module();
            if (module != null) {
                if (!columns.containsKey(module)) {
                    columns.put(module, new KallsymsColumns(text));
                }
                columns.get(module).add(line);
            }
        }
        Map<String, Kallsyms> tables = new HashMap<>();
        for (Map.Entry<String, KallsymsColumns> module : columns.entrySet()) {
            tables.put(module.getKey(), module.getValue().table());
        }
        return tables;
    }

    public static boolean isText(char type) {
        return type == 't' || type == 'T' || type == 'w' || type == 'W';
    }

    public int size() {
        return addresses.length;
    }

    /** Whether the kernel listed zeros for addresses, as it does to those without CAP_SYSLOG. */
    public boolean addressesHidden() {
        return size() > 0 && addresses[size() - 1] == 0;
    }

    public long address(int index) {
        return addresses[index];
    }

    public char type(int index) {
        return (char) text.at(starts[index]);
    }

    public String name(int index) {
        return text.name(starts[index]);
    }

    public @Nullable String module(int index) {
        return modules == null ? null : modules[index];
    }

    public Entry entry(int index) {
        return new Entry(address(index), type(index), name(index), module(index));
    }

    /** The symbol at or nearest below an address, or -1. Of aliases it is the first listed, as in the kernel. */
    public int floor(long address) {
        int index = above(address) - 1;
        if (index < 0 || addresses[index] == 0) {
            return -1;
        }
        while (index > 0 && addresses[index - 1] == addresses[index]) {
            index--;
        }
        return index;
    }

    /** The first symbol beyond an address, or {@link #size}. */
    public int above(long address) {
        return Bisection.first(addresses.length, i -> Long.compareUnsigned(addresses[i], address) > 0);
    }

    /** Every symbol of that name, in address order. */
    public List<Entry> named(String name) {
        byte[] wanted = name.getBytes(StandardCharsets.UTF_8);
        int[] table = nameIndex();
        List<Entry> found = new ArrayList<>(1);
        int mask = table.length - 1;
        for (int slot = KallsymsText.hash(wanted, 0, wanted.length) & mask;
                table[slot] != 0;
                slot = (slot + 1) & mask) {
            if (text.startsWith(starts[table[slot] - 1], wanted, true)) {
                found.add(entry(table[slot] - 1));
            }
        }
        return found;
    }

    /** Every symbol whose name matches, in address order. */
    public List<Entry> matching(Glob glob) {
        byte[] prefix = glob.prefix().getBytes(StandardCharsets.UTF_8);
        boolean literal = glob.isLiteral();
        List<Entry> found = new ArrayList<>();
        for (int index = 0; index < size(); index++) {
            if (text.startsWith(starts[index], prefix, literal) && (literal || glob.matches(name(index)))) {
                found.add(entry(index));
            }
        }
        return found;
    }

    private int[] nameIndex() {
        int[] table = byName;
        if (table == null) {
            table = new int[Integer.highestOneBit(size() + size() / 4 + 1) * 2];
            for (int index = 0; index < size(); index++) {
                int slot = text.nameHash(starts[index]) & (table.length - 1);
                while (table[slot] != 0) {
                    slot = (slot + 1) & (table.length - 1);
                }
                table[slot] = index + 1;
            }
            byName = table;
        }
        return table;
    }
}
