package dev.ktrail.probe.value;

import dev.ktrail.format.KtrailException;

/** Where a value is at the moment of a hit. */
public sealed interface Operand {

    record InRegister(Register register) implements Operand {}

    record Constant(long value) implements Operand {}

    /** At the address that {@code pointer} holds, plus the displacement. */
    record InMemory(Operand pointer, int displacement) implements Operand {}

    /** Out of a probe's reach. The reason completes "it is unknown, since". */
    record Unknown(String reason) implements Operand {}

    /** The memory that this operand points at. */
    default Operand at(long displacement) {
        // The kernel keeps an offset in an int, and a witness lies a few bytes further on.
        if (displacement < Integer.MIN_VALUE || displacement > Integer.MAX_VALUE - Long.BYTES) {
            throw new KtrailException("an offset is beyond the kernel's limit of 2 GiB");
        }
        return this instanceof Unknown ? this : new InMemory(this, (int) displacement);
    }
}
