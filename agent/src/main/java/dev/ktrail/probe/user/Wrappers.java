package dev.ktrail.probe.user;

import com.github.icedland.iced.x86.Instruction;
import java.io.IOException;
import java.util.List;

/**
 * Compilers make several functions of one in the source, and some only lead to another: a C++ deleting destructor, a
 * Go function under its other ABI, an instance of a Go generic. Probing both would count one call twice.
 */
record Wrappers(MachineCode code) {

    boolean leadsToAnother(UserFunction function, List<UserFunction> chosen) throws IOException {
        for (UserFunction other : chosen) {
            if (other.address() != function.address()
                    && mayWrap(function, other)
                    && calls(function, other)
                    && !(function.go() && calls(other, function))) {
                return true;
            }
        }
        return false;
    }

    private static boolean mayWrap(UserFunction outer, UserFunction inner) {
        if (outer.go()) {
            return outer.stem().equals(inner.stem())
                    || (inner.raw().contains("[go.shape.")
                            && !outer.raw().contains("[go.shape.")
                            && outer.goName().equals(inner.goName()));
        }
        // The variants are D0, D1 and D2, or C1 and C2, and each may call a later one.
        return outer.name().endsWith(")")
                && outer.name().equals(inner.name())
                && outer.raw().compareTo(inner.raw()) < 0;
    }

    private boolean calls(UserFunction caller, UserFunction callee) throws IOException {
        for (Instruction instruction : code.of(caller)
                .filter(each -> MachineCode.branches(each) || each.isIPRelativeMemoryOperand())
                .toList()) {
            if ((MachineCode.branches(instruction) && instruction.getNearBranchTarget() == callee.address())
                    || code.importedBy(instruction).filter(callee.raw()::equals).isPresent()) {
                return true;
            }
        }
        return false;
    }
}
