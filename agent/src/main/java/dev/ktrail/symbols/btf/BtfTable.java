package dev.ktrail.symbols.btf;

import dev.ktrail.symbols.MalformedException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Random access to the type records and strings of one BTF file.
 *
 * <pre>
 * header  u16 magic, u8 version, u8 flags, u32 length, then {offset, length} of types, strings and, in newer files, kind layouts
 * type    u32 name, u32 info (vlen in the low 24 bits, kind in the next 7), u32 size or type id, then data by kind
 * </pre>
 *
 * A module's file is split: its type ids and string offsets continue where those of vmlinux end.
 */
final class BtfTable {
    static final int INT = 1;
    static final int PTR = 2;
    static final int ARRAY = 3;
    static final int STRUCT = 4;
    static final int UNION = 5;
    static final int ENUM = 6;
    static final int FWD = 7;
    static final int TYPEDEF = 8;
    static final int VOLATILE = 9;
    static final int CONST = 10;
    static final int RESTRICT = 11;
    static final int FUNC = 12;
    static final int FUNC_PROTO = 13;
    static final int VAR = 14;
    static final int DATASEC = 15;
    static final int FLOAT = 16;
    static final int DECL_TAG = 17;
    static final int TYPE_TAG = 18;
    static final int ENUM64 = 19;

    private static final short MAGIC = (short) 0xeb9f;
    private static final int HEADER_BYTES = 24;
    private static final int HEADER_WITH_LAYOUT_BYTES = 32;
    private static final int TYPE_BYTES = 12;
    private static final int MAX_NAME_BYTES = 1024;

    private final @Nullable BtfTable base;
    private final ByteBuffer types;
    private final ByteBuffer strings;
    private final ByteBuffer layouts;
    private final int[] positions;

    /** One type record; {@code data} reads the u32 words that follow its fixed part. */
    record BtfType(ByteBuffer section, int position) {
        int nameOffset() {
            return section.getInt(position);
        }

        int kind() {
            return (section.getInt(position + 4) >>> 24) & 0x7f;
        }

        int vlen() {
            return section.getInt(position + 4) & 0xff_ffff;
        }

        boolean kindFlag() {
            return section.getInt(position + 4) < 0;
        }

        int sizeOrType() {
            return section.getInt(position + 8);
        }

        int data(int word) {
            return section.getInt(position + TYPE_BYTES + word * Integer.BYTES);
        }
    }

    BtfTable(byte[] bytes, @Nullable BtfTable base) {
        this.base = base;
        ByteBuffer file = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        if (bytes.length < HEADER_BYTES || file.getShort(0) != MAGIC || file.get(2) != 1) {
            throw new MalformedException("is not little-endian BTF of version 1");
        }
        int headerBytes = file.getInt(4);
        if (headerBytes < HEADER_BYTES || headerBytes > bytes.length) {
            throw new MalformedException("has a header of impossible length");
        }
        types = section(file, headerBytes, 8);
        strings = section(file, headerBytes, 16);
        layouts = headerBytes >= HEADER_WITH_LAYOUT_BYTES ? section(file, headerBytes, 24) : ByteBuffer.allocate(0);
        positions = index();
    }

    private static ByteBuffer section(ByteBuffer file, int headerBytes, int at) {
        long start = headerBytes + Integer.toUnsignedLong(file.getInt(at));
        long length = Integer.toUnsignedLong(file.getInt(at + 4));
        if (start + length > file.limit()) {
            throw new MalformedException("is cut short");
        }
        return file.slice((int) start, (int) length).order(ByteOrder.LITTLE_ENDIAN);
    }

    private int[] index() {
        int[] found = new int[types.limit() / TYPE_BYTES];
        int count = 0;
        long position = 0;
        while (position + TYPE_BYTES <= types.limit()) {
            found[count++] = (int) position;
            position += TYPE_BYTES + dataBytes(new BtfType(types, (int) position));
        }
        if (position != types.limit()) {
            throw new MalformedException("ends inside a type");
        }
        return Arrays.copyOf(found, count);
    }

    private long dataBytes(BtfType type) {
        return switch (type.kind()) {
            case PTR, FWD, TYPEDEF, VOLATILE, CONST, RESTRICT, FUNC, FLOAT, TYPE_TAG -> 0;
            case INT, VAR, DECL_TAG -> 4;
            case ARRAY -> 12;
            case ENUM, FUNC_PROTO -> 8L * type.vlen();
            case STRUCT, UNION, DATASEC, ENUM64 -> 12L * type.vlen();
            default -> declaredDataBytes(type);
        };
    }

    /** A layout entry is u8 fixed bytes, u8 bytes per element, u16 flags: enough to skip a kind newer than us. */
    private long declaredDataBytes(BtfType type) {
        int at = type.kind() * 4;
        if (at + 4 <= layouts.limit()) {
            return Byte.toUnsignedInt(layouts.get(at)) + (long) Byte.toUnsignedInt(layouts.get(at + 1)) * type.vlen();
        }
        if (base == null) {
            throw new MalformedException("has a type of unknown kind " + type.kind());
        }
        return base.declaredDataBytes(type);
    }

    int firstId() {
        return base == null ? 1 : base.endId();
    }

    int endId() {
        return firstId() + positions.length;
    }

    BtfType type(int id) {
        if (id < 1 || id >= endId()) {
            throw new MalformedException("refers to the missing type " + id);
        }
        return base != null && id < firstId() ? base.type(id) : new BtfType(types, positions[id - firstId()]);
    }

    String string(int offset) {
        if (base != null && offset < base.strings.limit()) {
            return base.string(offset);
        }
        int start = base == null ? offset : offset - base.strings.limit();
        for (int end = start; start >= 0 && end < strings.limit() && end - start <= MAX_NAME_BYTES; end++) {
            if (strings.get(end) == 0) {
                return new String(strings.array(), strings.arrayOffset() + start, end - start, StandardCharsets.UTF_8);
            }
        }
        throw new MalformedException("has a name that is missing or longer than " + MAX_NAME_BYTES + " bytes");
    }
}
