package dev.ktrail.probe.value;

import dev.ktrail.format.fact.EventDefinition.Bits;
import dev.ktrail.format.fact.ValueType;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The general registers, with their bits in {@code sample_regs_intr} (asm/perf_regs.h). */
public enum Register {
    AX(0),
    BX(1),
    CX(2),
    DX(3),
    SI(4),
    DI(5),
    BP(6),
    SP(7),
    IP(8),
    R8(16),
    R9(17),
    R10(18),
    R11(19),
    R12(20),
    R13(21),
    R14(22),
    R15(23);

    private final int bit;

    Register(int bit) {
        this.bit = bit;
    }

    public int bit() {
        return bit;
    }

    /** As tracefs spells it. */
    String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** By a name of the assembler's, or of tracefs's, to which {@code di} is all of it. A whole register has no type. */
    public static Optional<Slot> slot(String name) {
        for (Register register : values()) {
            String word = register.word();
            boolean numbered = word.startsWith("r");
            String stem = word.replace("x", "");
            Operand operand = new Operand.InRegister(register);
            if (name.equals(word) || (!numbered && name.equals("r" + word))) {
                return Optional.of(Slot.of("%" + name, operand, null, null));
            }
            if (word.endsWith("x") && name.equals(stem + "h")) {
                return Optional.of(Slot.of("%" + name, operand, ValueType.U8, new Bits(Byte.SIZE, Byte.SIZE)));
            }
            Map<String, ValueType> parts = numbered
                    ? Map.of(word + "d", ValueType.U32, word + "w", ValueType.U16, word + "b", ValueType.U8)
                    : Map.of("e" + word, ValueType.U32, stem + "l", ValueType.U8);
            if (parts.containsKey(name)) {
                return Optional.of(Slot.of("%" + name, operand, parts.get(name), null));
            }
        }
        return Optional.empty();
    }
}
