package dev.ktrail.probe.value;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Page;
import dev.ktrail.format.fact.EventDefinition.Bits;
import dev.ktrail.format.fact.ValueType;
import dev.ktrail.symbols.NearestNames;
import dev.ktrail.symbols.btf.CType;
import dev.ktrail.symbols.btf.Signature.Category;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A place that holds a value, with what the program declares of it.
 *
 * @param name for a message, unless it is a parameter's
 * @param type null if nothing is declared, or if it is no number
 * @param bits the part of the operand that it takes up, if not the low one
 * @param length where a string's length is, in the languages that pass one
 */
public record Slot(
        String name,
        Operand operand,
        @Nullable ValueType type,
        @Nullable Bits bits,
        @Nullable CType cType,
        @Nullable Operand length) {
    /** PATH_MAX less the NUL: the kernel looks no further. */
    private static final int MAX_STRING_BYTES = Page.BYTES - 1;

    private static final int MAX_COUNTED_BYTES = 256;
    private static final int SHOWN_MEMBERS = 8;

    public static Slot of(String name, Operand operand, @Nullable ValueType type, @Nullable Bits bits) {
        return new Slot(name, operand, type, bits, null, null);
    }

    static Slot declared(String name, Operand operand, CType cType, @Nullable Bits bits) {
        int size = cType.size();
        boolean fits = size == 1 || size == 2 || size == 4 || size == 8;
        ValueType type = !fits
                ? null
                : switch (cType.category()) {
                    case POINTER -> ValueType.PTR;
                    case SIGNED, UNSIGNED -> ValueType.integer(size, cType.category() == Category.SIGNED);
                    case FLOAT -> size == Long.BYTES ? ValueType.F64 : size == Integer.BYTES ? ValueType.F32 : null;
                    case VOID, AGGREGATE, ARRAY -> null;
                };
        return new Slot(name, operand, type, bits, cType, null);
    }

    Slot unknown(String reason) {
        return new Slot(name, new Operand.Unknown(reason), type, null, cType, null);
    }

    /** The memory at an offset from where it points. */
    Slot offset(int bytes) {
        return new Slot("+" + bytes + "(" + name + ")", pointer().at(bytes), null, null, null, null);
    }

    private Operand pointer() {
        if (type != null ? type.bytes() < Long.BYTES || type.isFloat() || bits != null : cType != null) {
            throw new KtrailException(described() + ", and no pointer");
        }
        return operand;
    }

    private Slot pointee(CType pointer) {
        return declared(name, pointer().at(0), pointer.target(), null);
    }

    Slot member(String wanted) {
        CType owner = requireCType();
        if (owner.category() == Category.POINTER && owner.target().category() != Category.POINTER) {
            return pointee(owner).member(wanted);
        }
        List<CType.Member> members = owner.members();
        if (members.isEmpty()) {
            throw new KtrailException(described() + ", of which BTF has no members; read at an offset instead");
        }
        List<String> names = members.stream().map(CType.Member::name).toList();
        if (!names.contains(wanted)) {
            throw new KtrailException(owner.spelling() + " has no member " + wanted + " in this kernel."
                    + NearestNames.among(wanted, names).question());
        }
        CType.Member member = members.get(names.indexOf(wanted));
        return part(wanted, member.type(), member.bitOffset(), member.bitWidth());
    }

    Slot element(int index) {
        CType owner = requireCType();
        boolean pointer = owner.category() == Category.POINTER;
        if ((!pointer && owner.category() != Category.ARRAY) || owner.target().size() <= 0) {
            throw new KtrailException(described() + ", which has no elements");
        }
        if (!pointer && owner.length() != 0 && index >= owner.length()) {
            throw new KtrailException(described() + ", which has no element " + index);
        }
        CType element = owner.target();
        return (pointer ? pointee(owner) : this)
                .part(name + "[" + index + "]", element, (long) index * element.size() * Byte.SIZE, 0);
    }

    private CType requireCType() {
        if (cType == null) {
            throw new KtrailException("the type of " + name + " is not known: members come from BTF, which describes"
                    + " the entry and the result of a kernel function that is no clone. Read at an offset instead, as in"
                    + " +8(arg0):u32");
        }
        return cType;
    }

    private Slot part(String partName, CType partType, long bitOffset, int bitWidth) {
        int typeBits = partType.size() * Byte.SIZE;
        if (operand instanceof Operand.InMemory(Operand pointer, int displacement)) {
            if (bitWidth == 0) {
                return declared(partName, pointer.at(displacement + bitOffset / Byte.SIZE), partType, null);
            }
            int shift = (int) (bitOffset % Byte.SIZE);
            Operand word = shift + bitWidth > Long.SIZE
                    ? new Operand.Unknown("it is a bit field that spans more than 8 bytes")
                    : pointer.at(displacement + bitOffset / Byte.SIZE);
            return declared(partName, word, partType, new Bits(shift, bitWidth));
        }
        if (operand instanceof Operand.InRegister(Register first)) {
            long from = bitOffset + (bits == null ? 0 : bits.shift());
            Register register = from < Long.SIZE ? first : Convention.secondOfPair(first);
            Bits taken = new Bits((int) (from % Long.SIZE), bitWidth == 0 ? typeBits : bitWidth);
            return declared(
                    partName, new Operand.InRegister(register), partType, from == 0 && bitWidth == 0 ? null : taken);
        }
        return declared(partName, operand, partType, null);
    }

    /** What is recorded of it, as the listed type where that can be right. */
    ProbeValue read(String label, @Nullable ValueType listed) {
        if (listed == ValueType.STR || (listed == null && cType != null && cType.isText())) {
            return string(label);
        }
        if (type == null && cType != null) {
            return composite(label, listed, cType);
        }
        // The bits above the declared size are rubbish, and a float's are no integer.
        boolean declaredWins = type != null
                && (listed == null
                        || type.isFloat()
                        || listed.bytes() > type.bytes()
                        || (listed.isFloat() && listed.bytes() != type.bytes()));
        ValueType chosen = declaredWins && type != null
                ? type
                : listed != null ? listed : operand instanceof Operand.InMemory ? ValueType.U64 : ValueType.PTR;
        int bytes = bits == null ? chosen.bytes() : bytesFor(bits);
        return new ProbeValue(label, chosen, operand, bytes, bits, null);
    }

    private static int bytesFor(Bits part) {
        int bytes = Math.ceilDiv(part.shift() + part.width(), Byte.SIZE);
        return bytes <= 2 ? bytes : bytes <= Integer.BYTES ? Integer.BYTES : Long.BYTES;
    }

    /** A struct of one member, such as kuid_t or atomic_t, stands for that member. */
    private ProbeValue composite(String label, @Nullable ValueType listed, CType whole) {
        List<CType.Member> members = whole.members();
        if (members.size() == 1) {
            return member(members.getFirst().name()).read(label, listed);
        }
        int size = whole.size();
        if (size > 0 && size <= Long.BYTES && whole.category() == Category.AGGREGATE) {
            Bits all = new Bits(bits == null ? 0 : bits.shift(), size * Byte.SIZE);
            boolean odd = Integer.bitCount(size) != 1;
            return of(name, operand, ValueType.integer(size, false), odd ? all : bits)
                    .read(label, listed);
        }
        List<String> names =
                members.stream().map(CType.Member::name).limit(SHOWN_MEMBERS).toList();
        String remedy = whole.category() == Category.ARRAY
                ? "; name an element, as in " + name + "[0]"
                : names.isEmpty() ? "" : "; name a member, such as " + String.join(", ", names);
        return new ProbeValue(label, listed == null ? ValueType.U64 : listed, operand, Long.BYTES, null, null)
                .unknown(described() + remedy);
    }

    private ProbeValue string(String label) {
        if (length != null) {
            return new ProbeValue(label, ValueType.STR, operand.at(0), MAX_COUNTED_BYTES, null, length);
        }
        if (cType != null
                && cType.category() == Category.ARRAY
                && cType.target().size() == 1) {
            int bytes = cType.length() == 0 ? MAX_STRING_BYTES : Math.min(cType.length(), MAX_STRING_BYTES);
            ProbeValue array = new ProbeValue(label, ValueType.STR, operand, bytes, null, null);
            return operand instanceof Operand.InRegister ? array.unknown("it is an array in a register") : array;
        }
        if (cType != null
                && cType.category() == Category.POINTER
                && cType.target().size() > 1) {
            throw new KtrailException(described() + ", which is no string; name a member or an element of it");
        }
        return new ProbeValue(label, ValueType.STR, pointer().at(0), MAX_STRING_BYTES, null, null);
    }

    /** As {@link #read} of memory at an offset, where a string is the characters there, as it is in tracefs. */
    ProbeValue readInPlace(String label, @Nullable ValueType listed) {
        return listed == ValueType.STR
                ? new ProbeValue(label, listed, operand, MAX_STRING_BYTES, null, null)
                : read(label, listed);
    }

    String described() {
        return name + " is declared as " + (cType != null ? cType.spelling() : type == null ? "nothing" : type.word());
    }
}
