package dev.ktrail.symbols.btf;

import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.btf.BtfTable.BtfType;
import dev.ktrail.symbols.btf.Signature.Value;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The functions and structs that one BTF file describes. Any method throws {@link MalformedException} when it meets damage. An
 * instance holds the whole file, some 6 MB for vmlinux, so ask what is needed and let it go.
 */
public final class Btf {
    public static final int MAX_BYTES = 64 << 20;
    private static final int MAX_PARAMETERS = 64;

    private final BtfTable table;

    private Btf(byte[] bytes, @Nullable Btf base) {
        if (bytes.length > MAX_BYTES) {
            throw new MalformedException("is larger than the limit of " + (MAX_BYTES >> 20) + " MiB");
        }
        table = new BtfTable(bytes, base == null ? null : base.table);
    }

    /** Parses a file's content; {@code base} is vmlinux for a module's file, and null for vmlinux itself. */
    public static Btf parse(byte[] bytes, @Nullable Btf base) {
        return new Btf(bytes, base);
    }

    /** Reads a file of {@code /sys/kernel/btf}; {@code base} is as for {@link #parse}. */
    public static Btf read(Path file, @Nullable Btf base) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            // Sized up front: growing a buffer would double the peak for the largest thing a probe set-up reads.
            byte[] bytes = new byte[(int) Math.min(Files.size(file), MAX_BYTES + 1L)];
            if (in.readNBytes(bytes, 0, bytes.length) < bytes.length) {
                throw new MalformedException("is cut short");
            }
            return parse(bytes, base);
        }
    }

    /** The name of the function with this type id, as in a BPF trampoline's key; empty if the id is no function. */
    public Optional<String> functionName(int typeId) {
        if (typeId < 1 || typeId >= table.endId() || table.type(typeId).kind() != BtfTable.FUNC) {
            return Optional.empty();
        }
        return Optional.of(table.string(table.type(typeId).nameOffset()));
    }

    /** The wanted functions of this file, not of its base. A name with two different signatures is left out. */
    public Map<String, Signature> signatures(Predicate<String> wanted) {
        Map<String, Signature> found = new HashMap<>();
        List<String> ambiguous = new ArrayList<>();
        for (int id = table.firstId(); id < table.endId(); id++) {
            BtfType function = table.type(id);
            if (function.kind() != BtfTable.FUNC) {
                continue;
            }
            String name = table.string(function.nameOffset());
            if (wanted.test(name)) {
                Signature signature = signature(table.type(function.sizeOrType()));
                Signature earlier = found.put(name, signature);
                if (earlier != null && !earlier.matches(signature)) {
                    ambiguous.add(name);
                }
            }
        }
        ambiguous.forEach(found::remove);
        return found;
    }

    /** The layouts of the structs of these names. */
    public Layouts layouts(Set<String> structs) {
        Map<String, Integer> offsets = new HashMap<>();
        Map<String, Integer> sizes = new HashMap<>();
        for (int id = table.firstId(); id < table.endId(); id++) {
            BtfType type = table.type(id);
            String name = type.kind() == BtfTable.STRUCT ? table.string(type.nameOffset()) : "";
            // Names can repeat; the core kernel's structs come before those of its drivers.
            if (structs.contains(name) && sizes.putIfAbsent(name, type.sizeOrType()) == null) {
                addMembers(type, name + ".", 0, offsets, 0);
            }
        }
        return new Layouts(offsets, sizes);
    }

    private void addMembers(BtfType struct, String prefix, int base, Map<String, Integer> offsets, int depth) {
        CType.checkDepth(depth);
        for (int index = 0; index < struct.vlen(); index++) {
            String name = table.string(struct.data(3 * index));
            // With the flag, the top byte is the width of a bit field.
            int offset = base + (struct.data(3 * index + 2) & (struct.kindFlag() ? 0xff_ffff : -1)) / Byte.SIZE;
            BtfType type = table.type(struct.data(3 * index + 1));
            if (!name.isEmpty()) {
                offsets.put(prefix + name, offset);
            }
            if ((type.kind() == BtfTable.STRUCT || type.kind() == BtfTable.UNION) && type.nameOffset() == 0) {
                addMembers(type, name.isEmpty() ? prefix : prefix + name + ".", offset, offsets, depth + 1);
            }
        }
    }

    private Signature signature(BtfType prototype) {
        if (prototype.kind() != BtfTable.FUNC_PROTO || prototype.vlen() > MAX_PARAMETERS) {
            throw new MalformedException("has a function with no prototype or over " + MAX_PARAMETERS + " parameters");
        }
        List<Value> parameters = new ArrayList<>();
        for (int index = 0; index < prototype.vlen(); index++) {
            int typeId = prototype.data(2 * index + 1);
            // Type 0 stands for the "..." of a variadic function.
            if (typeId != 0) {
                parameters.add(value(table.string(prototype.data(2 * index)), typeId));
            }
        }
        return new Signature(parameters, value("", prototype.sizeOrType()), parameters.size() < prototype.vlen());
    }

    private Value value(String name, int typeId) {
        CType type = new CType(table, typeId);
        return new Value(name, type.spelling(), type);
    }
}
