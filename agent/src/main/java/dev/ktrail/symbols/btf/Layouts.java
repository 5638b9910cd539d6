package dev.ktrail.symbols.btf;

import dev.ktrail.symbols.MalformedException;
import java.util.Map;

/** Where the members of some structs lie. It is small, unlike the {@link Btf} that it came from. */
public final class Layouts {
    private final Map<String, Integer> offsets;
    private final Map<String, Integer> sizes;

    /** @param offsets by {@code struct.member} */
    public Layouts(Map<String, Integer> offsets, Map<String, Integer> sizes) {
        this.offsets = Map.copyOf(offsets);
        this.sizes = Map.copyOf(sizes);
    }

    /** Takes a name such as {@code kprobe.addr}. The members of an anonymous struct or union count as its parent's. */
    public boolean has(String member) {
        return offsets.containsKey(member);
    }

    /** @throws MalformedException if there is no such member */
    public int offset(String member) {
        return known(offsets, member);
    }

    /** @throws MalformedException if there is no such struct */
    public int size(String struct) {
        return known(sizes, struct);
    }

    private static int known(Map<String, Integer> table, String name) {
        Integer value = table.get(name);
        if (value == null) {
            throw new MalformedException("does not describe " + name);
        }
        return value;
    }
}
