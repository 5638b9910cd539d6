package dev.ktrail.probe.value;

import static dev.ktrail.probe.value.Register.AX;
import static dev.ktrail.probe.value.Register.BX;
import static dev.ktrail.probe.value.Register.CX;
import static dev.ktrail.probe.value.Register.DI;
import static dev.ktrail.probe.value.Register.DX;
import static dev.ktrail.probe.value.Register.R10;
import static dev.ktrail.probe.value.Register.R11;
import static dev.ktrail.probe.value.Register.R8;
import static dev.ktrail.probe.value.Register.R9;
import static dev.ktrail.probe.value.Register.SI;

import dev.ktrail.format.fact.ValueType;
import dev.ktrail.symbols.btf.CType;
import dev.ktrail.symbols.btf.Signature;
import dev.ktrail.symbols.btf.Signature.Category;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The calling conventions: where a function finds its arguments at its entry, and leaves its result. */
public enum Convention {
    SYSTEM_V,
    /** As System V for scalars, but a string is a pointer and a length. */
    RUST,
    /** ABIInternal, since Go 1.17. */
    GO,
    /** ABI0: Go's assembly, and all of Go before 1.17. */
    GO_STACK;

    private static final List<Register> C_REGISTERS = List.of(DI, SI, DX, CX, R8, R9);
    private static final List<Register> GO_REGISTERS = List.of(AX, BX, CX, DI, SI, R8, R9, R10, R11);
    private static final int LARGEST_IN_REGISTERS = 16;
    private static final Operand IN_VECTOR =
            new Operand.Unknown("it is in a floating-point register, which the kernel does not give to a probe");

    /** Holds the upper half of a 16-byte argument or result. */
    static Register secondOfPair(Register first) {
        return first == AX ? DX : C_REGISTERS.get(Math.min(C_REGISTERS.indexOf(first) + 1, C_REGISTERS.size() - 1));
    }

    Dealer arguments() {
        return switch (this) {
            case SYSTEM_V, RUST -> new Dealer(this, C_REGISTERS, 8);
            case GO -> new Dealer(this, GO_REGISTERS, 15);
            case GO_STACK -> new Dealer(this, List.of(), 0);
        };
    }

    Dealer result() {
        Dealer dealer = new Dealer(
                this, this == GO_STACK ? List.of() : List.of(AX, this == GO ? BX : DX), this == GO_STACK ? 0 : 1);
        dealer.stackDoubt = "it is returned in memory";
        return dealer;
    }

    /** Deals out the registers and the stack to one argument after another. */
    static final class Dealer {
        private final Convention convention;
        private final List<Register> registers;
        private int nextRegister;
        private int vectorsLeft;
        private int stackBytes;
        private @Nullable String doubt;
        private @Nullable String stackDoubt;

        private Dealer(Convention convention, List<Register> registers, int vectors) {
            this.convention = convention;
            this.registers = registers;
            this.vectorsLeft = vectors;
        }

        /** A large result is written through a hidden first argument. */
        void returning(CType result) {
            if (result.category() == Category.AGGREGATE && result.size() > LARGEST_IN_REGISTERS) {
                nextRegister++;
            } else if (result.category() == Category.AGGREGATE && !result.isPlain()) {
                doubt = "the function returns a struct that is packed or holds floats";
            }
        }

        Slot next(String name, ValueType listed) {
            if (listed != ValueType.STR || convention == SYSTEM_V) {
                return Slot.of(name, listed.isFloat() ? vector(listed.bytes()) : general(listed.bytes()), null, null);
            }
            // Go puts a string wholly on the stack if only one register is left. To Rust it is two arguments.
            boolean onStack = convention != RUST && nextRegister + 2 > registers.size();
            Operand pointer = onStack ? stack(Long.BYTES) : general(Long.BYTES);
            return new Slot(name, pointer, null, null, null, onStack ? stack(Long.BYTES) : general(Long.BYTES));
        }

        Slot next(String name, Signature.Value declared) {
            CType type = declared.cType();
            int size = type.size();
            boolean small = size <= LARGEST_IN_REGISTERS;
            if (small && (type.category() == Category.FLOAT ? size > Long.BYTES : !type.isPlain())) {
                doubt = "it is or follows a long double, or a struct that is packed or holds floats";
            }
            Operand operand = size <= 0
                    ? new Operand.Unknown("it has no value")
                    : type.category() == Category.FLOAT ? vector(size) : small ? general(size) : stack(size);
            return Slot.declared(name, doubt == null ? operand : new Operand.Unknown(doubt), type, null);
        }

        private Operand vector(int bytes) {
            return vectorsLeft-- > 0 ? IN_VECTOR : stack(bytes);
        }

        private Operand general(int bytes) {
            int needed = Math.ceilDiv(bytes, Long.BYTES);
            if (doubt != null) {
                return new Operand.Unknown(doubt);
            }
            if (nextRegister + needed > registers.size()) {
                return stack(bytes);
            }
            nextRegister += needed;
            return new Operand.InRegister(registers.get(nextRegister - needed));
        }

        /** The arguments lie above the return address. Go packs them; C gives each whole words. */
        private Operand stack(int bytes) {
            int alignment = convention == GO || convention == GO_STACK ? Math.min(bytes, Long.BYTES) : Long.BYTES;
            int offset = Math.ceilDiv(stackBytes, alignment) * alignment;
            if (stackDoubt == null && bytes % LARGEST_IN_REGISTERS == 0 && offset % LARGEST_IN_REGISTERS != 0) {
                stackDoubt = "it is or follows a struct on the stack whose alignment BTF does not give";
            }
            stackBytes = offset + bytes;
            return stackDoubt != null
                    ? new Operand.Unknown(stackDoubt)
                    : new Operand.InRegister(Register.SP).at((long) Long.BYTES + offset);
        }
    }
}
