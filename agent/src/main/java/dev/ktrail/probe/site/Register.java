package dev.ktrail.probe.site;

import java.util.List;
import java.util.Locale;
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
    R8(16),
    R9(17),
    R10(18),
    R11(19),
    R12(20),
    R13(21),
    R14(22),
    R15(23);

    public static final List<Register> SYSTEM_V = List.of(DI, SI, DX, CX, R8, R9);
    /** Go's own convention, since Go 1.17. */
    public static final List<Register> GO = List.of(AX, BX, CX, DI, SI, R8, R9, R10, R11);

    private final int bit;

    Register(int bit) {
        this.bit = bit;
    }

    public int bit() {
        return bit;
    }

    /** The register whose low part an assembler name means: {@code edi}, {@code r8d}, {@code al}, but not {@code ah}. */
    public static Optional<Register> named(String name) {
        for (Register register : values()) {
            String base = register.name().toLowerCase(Locale.ROOT);
            List<String> names = base.startsWith("r")
                    ? List.of(base, base + "d", base + "w", base + "b")
                    : List.of("r" + base, "e" + base, base, base.replace("x", "") + "l");
            if (names.contains(name)) {
                return Optional.of(register);
            }
        }
        return Optional.empty();
    }
}
