package dev.ktrail.symbols.btf;

import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.btf.BtfTable.BtfType;
import dev.ktrail.symbols.btf.Signature.Category;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** A type, seen through its typedefs and qualifiers. It keeps its whole BTF file in memory, and throws as {@link Btf} does. */
public final class CType {
    private static final int MAX_DEPTH = 32;
    private static final int MAX_MEMBERS = 1 << 16;
    private static final int INT_SIGNED_BIT = 1 << 24;

    /** @param bitWidth 0 unless it is a bit field */
    public record Member(String name, CType type, int bitOffset, int bitWidth) {}

    private final BtfTable table;
    private final int declaredId;
    /** 0 for void. */
    private final int id;

    CType(BtfTable table, int declaredId) {
        this.table = table;
        this.declaredId = declaredId;
        int bare = declaredId;
        for (int depth = 0; bare != 0 && isAlias(table.type(bare)); depth++) {
            checkDepth(depth);
            bare = table.type(bare).sizeOrType();
        }
        this.id = bare;
    }

    private static boolean isAlias(BtfType type) {
        return switch (type.kind()) {
            case BtfTable.TYPEDEF, BtfTable.VOLATILE, BtfTable.CONST, BtfTable.RESTRICT, BtfTable.TYPE_TAG -> true;
            default -> false;
        };
    }

    public Category category() {
        if (id == 0) {
            return Category.VOID;
        }
        BtfType type = table.type(id);
        return switch (type.kind()) {
            case BtfTable.INT -> (type.data(0) & INT_SIGNED_BIT) != 0 ? Category.SIGNED : Category.UNSIGNED;
            case BtfTable.ENUM, BtfTable.ENUM64 -> isSignedEnum(type) ? Category.SIGNED : Category.UNSIGNED;
            case BtfTable.FLOAT -> Category.FLOAT;
            case BtfTable.STRUCT, BtfTable.UNION -> Category.AGGREGATE;
            case BtfTable.ARRAY -> Category.ARRAY;
            case BtfTable.PTR -> Category.POINTER;
            default -> Category.VOID;
        };
    }

    /** Before Linux 6.0 BTF had no sign flag for enums, so a negative first value has to stand in for it. */
    private static boolean isSignedEnum(BtfType type) {
        return type.kindFlag() || (type.kind() == BtfTable.ENUM && type.vlen() > 0 && type.data(1) < 0);
    }

    /** In bytes. */
    public int size() {
        return size(0);
    }

    private int size(int depth) {
        checkDepth(depth);
        return switch (category()) {
            case VOID -> 0;
            case POINTER -> Long.BYTES;
            case ARRAY -> length() * target().size(depth + 1);
            default -> table.type(id).sizeOrType();
        };
    }

    /** An array's; 0 for a flexible one. */
    public int length() {
        return table.type(id).data(2);
    }

    /** What a pointer points at, or an array holds. A struct that is only declared here is looked for by its name. */
    public CType target() {
        BtfType type = table.type(id);
        CType target = new CType(table, type.kind() == BtfTable.ARRAY ? type.data(0) : type.sizeOrType());
        if (target.id == 0 || table.type(target.id).kind() != BtfTable.FWD) {
            return target;
        }
        BtfType declared = table.type(target.id);
        String name = table.string(declared.nameOffset());
        int kind = declared.kindFlag() ? BtfTable.UNION : BtfTable.STRUCT;
        int[] defined = IntStream.range(1, table.endId())
                .filter(other -> table.type(other).kind() == kind
                        && table.string(table.type(other).nameOffset()).equals(name))
                .toArray();
        return defined.length == 1 ? new CType(table, defined[0]) : target;
    }

    /** Whether it is an array of {@code char}, as opposed to one of {@code u8}. */
    public boolean isText() {
        return category() == Category.ARRAY && target().spelling().matches("(const )?(unsigned )?char");
    }

    /** Those of an anonymous struct or union count as its parent's. Empty unless it is an aggregate. */
    public List<Member> members() {
        List<Member> members = new ArrayList<>();
        addMembers(0, members, 0);
        return members;
    }

    private void addMembers(int baseBits, List<Member> members, int depth) {
        checkDepth(depth);
        int count = category() == Category.AGGREGATE ? table.type(id).vlen() : 0;
        for (int index = 0; index < count; index++) {
            Member member = member(table.type(id), index, baseBits);
            if (member.name().isEmpty() && member.type().category() == Category.AGGREGATE) {
                member.type().addMembers(member.bitOffset(), members, depth + 1);
            } else if (!member.name().isEmpty()) {
                members.add(member);
            }
            if (members.size() > MAX_MEMBERS) {
                throw new MalformedException("has a struct of more than " + MAX_MEMBERS + " members");
            }
        }
    }

    /** With the struct's flag, a bit field's width is the top byte of its offset; without, its integer type has it. */
    private Member member(BtfType struct, int index, int baseBits) {
        String name = table.string(struct.data(3 * index));
        CType type = new CType(table, struct.data(3 * index + 1));
        int offset = struct.data(3 * index + 2);
        if (struct.kindFlag()) {
            return new Member(name, type, baseBits + (offset & 0xff_ffff), offset >>> 24);
        }
        int encoding = type.id != 0 && table.type(type.id).kind() == BtfTable.INT
                ? table.type(type.id).data(0)
                : 0;
        int width = encoding & 0xff;
        return new Member(
                name, type, baseBits + offset + (encoding >>> 16 & 0xff), width == type.size() * Byte.SIZE ? 0 : width);
    }

    /** Whether it holds no float and no misaligned member, either of which takes a small struct out of the general registers. */
    public boolean isPlain() {
        return isPlain(0, 0);
    }

    private boolean isPlain(int bitOffset, int depth) {
        checkDepth(depth);
        return switch (category()) {
            case FLOAT -> false;
            case VOID -> true;
            case ARRAY -> target().isPlain(bitOffset, depth + 1);
            case AGGREGATE ->
                members().stream()
                        .allMatch(member -> member.bitWidth() != 0
                                || member.type().isPlain(bitOffset + member.bitOffset(), depth + 1));
            default -> bitOffset % Math.max(1, size() * Byte.SIZE) == 0;
        };
    }

    /** As C writes it. */
    public String spelling() {
        return spell(declaredId, 0);
    }

    private String spell(int typeId, int depth) {
        checkDepth(depth);
        if (typeId == 0) {
            return "void";
        }
        BtfType type = table.type(typeId);
        String name = table.string(type.nameOffset());
        return switch (type.kind()) {
            case BtfTable.PTR -> pointerTo(spell(type.sizeOrType(), depth + 1));
            case BtfTable.CONST -> constant(spell(type.sizeOrType(), depth + 1));
            case BtfTable.VOLATILE, BtfTable.RESTRICT, BtfTable.TYPE_TAG -> spell(type.sizeOrType(), depth + 1);
            case BtfTable.ARRAY -> spell(type.data(0), depth + 1) + "[" + type.data(2) + "]";
            case BtfTable.STRUCT -> ("struct " + name).strip();
            case BtfTable.UNION -> ("union " + name).strip();
            case BtfTable.FWD -> (type.kindFlag() ? "union " : "struct ") + name;
            case BtfTable.ENUM, BtfTable.ENUM64 -> ("enum " + name).strip();
            case BtfTable.FUNC_PROTO -> "function";
            default -> name;
        };
    }

    private static String pointerTo(String target) {
        return target.endsWith("*") ? target + "*" : target + " *";
    }

    private static String constant(String type) {
        return type.endsWith("*") ? type + "const" : "const " + type;
    }

    static void checkDepth(int depth) {
        if (depth > MAX_DEPTH) {
            throw new MalformedException("has a type nested more than " + MAX_DEPTH + " deep");
        }
    }
}
