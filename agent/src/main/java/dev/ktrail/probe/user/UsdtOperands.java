package dev.ktrail.probe.user;

import dev.ktrail.format.fact.EventDefinition.Bits;
import dev.ktrail.format.fact.ValueType;
import dev.ktrail.probe.spec.ArgumentNotation;
import dev.ktrail.probe.value.Operand;
import dev.ktrail.probe.value.Register;
import dev.ktrail.probe.value.Slot;
import dev.ktrail.symbols.elf.UsdtNote;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the assembler operands of a USDT note. */
final class UsdtOperands {
    /** {@code [-]SIZE[f]@OPERAND}, where a minus means signed; the oldest notes have the operand alone. */
    private static final Pattern ARGUMENT = Pattern.compile("(?:(-?)(\\d{1,2})(f?)@)?(.*)", Pattern.DOTALL);

    /** {@code DISPLACEMENT[(%BASE)]}. */
    private static final Pattern MEMORY = Pattern.compile("([^%(),:]*)(?:\\(%(\\w+)\\))?");

    private static final Pattern TERM =
            Pattern.compile("\\G([+-]?)(?:0x(\\p{XDigit}{1,16})|(\\d{1,20})|([A-Za-z_.][\\w.$]*))(?=[+-]|$)");

    /** A sum of numbers and, if {@code relocated}, of a symbol's address in the file. */
    private record Sum(long value, boolean relocated) {}

    private final UsdtNote note;
    private final Function<String, OptionalLong> symbols;

    /** @param symbols gives the address of a name that the file defines once */
    UsdtOperands(UsdtNote note, Function<String, OptionalLong> symbols) {
        this.note = note;
        this.symbols = symbols;
    }

    List<Slot> slots() {
        List<Slot> slots = new ArrayList<>();
        for (String text : note.arguments().replace(", ", ",").split(" ", ArgumentNotation.MAX_PARAMETERS + 1)) {
            Matcher parts = ARGUMENT.matcher(text);
            if (!text.isEmpty() && slots.size() < ArgumentNotation.MAX_PARAMETERS && parts.matches()) {
                slots.add(slot("arg" + slots.size(), parts));
            }
        }
        return slots;
    }

    private Slot slot(String name, Matcher parts) {
        boolean sized = parts.group(2) != null;
        int bytes = sized ? Integer.parseInt(parts.group(2)) : Long.BYTES;
        boolean floating = sized && !parts.group(3).isEmpty();
        ValueType type = floating
                ? bytes == Integer.BYTES ? ValueType.F32 : ValueType.F64
                : ValueType.integer(bytes, !sized || !parts.group(1).isEmpty());
        String operand = parts.group(4);
        if (type.bytes() != bytes) {
            return Slot.of(name, new Operand.Unknown("it is a number of " + bytes + " bytes"), type, null);
        }
        Optional<Slot> register = operand.startsWith("%") ? Register.slot(operand.substring(1)) : Optional.empty();
        return register.map(slot -> Slot.of(name, slot.operand(), type, partOf(slot, type)))
                .orElseGet(() -> Slot.of(
                        name,
                        (operand.startsWith("$") ? constant(operand) : memory(operand))
                                .orElseGet(() -> unreachable(operand)),
                        type,
                        null));
    }

    /** A note that declares more than its register's name covers says nothing of the bits above. */
    private static @Nullable Bits partOf(Slot register, ValueType declared) {
        ValueType named = register.type();
        return register.bits() == null && named != null && named.bytes() < declared.bytes()
                ? new Bits(0, named.bytes() * Byte.SIZE)
                : register.bits();
    }

    /** A symbol is a constant only in a program that is loaded at a fixed address. */
    private Optional<Operand> constant(String operand) {
        return sum(operand.substring(1))
                .filter(_ -> operand.length() > 1)
                .map(sum -> new Operand.Constant(sum.value()));
    }

    private Optional<Operand> memory(String operand) {
        Matcher parts = MEMORY.matcher(operand);
        Sum sum = parts.matches() ? sum(parts.group(1)).orElse(null) : null;
        if (sum == null) {
            return Optional.empty();
        }
        String base = parts.group(2);
        // The kernel's own form for this, @+OFFSET, adds the offset twice in many versions.
        if (base == null || base.equals("rip")) {
            return sum.relocated() ? at(Register.IP, sum.value() - note.address()) : Optional.empty();
        }
        return Register.slot(base)
                .filter(slot -> slot.type() == null)
                .flatMap(slot -> slot.operand() instanceof Operand.InRegister(Register register)
                        ? at(register, sum.value())
                        : Optional.empty());
    }

    private static Optional<Operand> at(Register base, long displacement) {
        return Math.abs((double) displacement) < Integer.MAX_VALUE - Long.BYTES
                ? Optional.of(new Operand.InRegister(base).at(displacement))
                : Optional.empty();
    }

    private Optional<Sum> sum(String text) {
        Matcher term = TERM.matcher(text);
        long value = 0;
        boolean relocated = false;
        int end = 0;
        while (term.find()) {
            boolean minus = term.group(1).equals("-");
            if (term.group(4) != null) {
                OptionalLong address = symbols.apply(term.group(4));
                if (address.isEmpty() || minus || relocated) {
                    return Optional.empty();
                }
                relocated = true;
                value += address.getAsLong();
            } else {
                BigInteger size =
                        term.group(2) != null ? new BigInteger(term.group(2), 16) : new BigInteger(term.group(3));
                value += minus ? -size.longValue() : size.longValue();
            }
            end = term.end();
        }
        return end == text.length() ? Optional.of(new Sum(value, relocated)) : Optional.empty();
    }

    private static Operand unreachable(String operand) {
        String shown = operand.replaceAll("[^!-~]", "?");
        String why = operand.matches("%(?:[xyz]?mm\\d+|st.*)")
                ? "a floating-point register, which the kernel does not give to a probe"
                : operand.contains(",")
                        ? "an indexed address, which the kernel cannot work out"
                        : operand.matches("%[fg]s:.*")
                                ? "in thread-local storage"
                                : "an address that the file's symbols do not settle";
        return new Operand.Unknown("the program keeps it in " + shown + ", " + why);
    }
}
