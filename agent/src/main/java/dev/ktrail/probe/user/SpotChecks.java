package dev.ktrail.probe.user;

import dev.ktrail.probe.site.CompilerSuffix;
import dev.ktrail.probe.spec.ProbeNotation;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.symbols.elf.ElfFile;
import dev.ktrail.symbols.elf.ElfSymbol.Kind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** What would make a probe on one instruction miscount, or harm the program. */
record SpotChecks(ProbeSpec spec, ElfFile elf, Placement placement) {
    /**
     * One instruction to probe.
     *
     * @param entry whether it stands for a call of the function
     */
    record Spot(@Nullable UserFunction function, long address, boolean entry) {}

    /** What is wrong with a spot, in a few words for a list, and in full with the remedy. */
    record Danger(String label, String text) {}

    Optional<Danger> danger(Spot spot) throws IOException {
        UserFunction function = spot.function();
        Optional<Danger> danger = spec.kind().isReturn() ? noReturn(spot) : Optional.empty();
        if (danger.isEmpty() && function != null && !spot.entry() && spot.address() != function.address()) {
            danger = offBoundary(function, spot.address());
        }
        if (danger.isEmpty()) {
            danger = badInstruction(spot);
        }
        // An address asks for the instruction, however often it runs, so there a loop is only worth a warning.
        boolean named = spec.place() == ProbeSpec.Place.NAME && spot.entry();
        return danger.isEmpty() && named && function != null ? loop(function, spot.address()) : danger;
    }

    private Optional<Danger> noReturn(Spot spot) {
        UserFunction function = spot.function();
        boolean called = spot.address() != elf.entryPoint()
                && (function == null
                        || ((spot.entry() || function.address() == spot.address())
                                && function.suffix() != CompilerSuffix.FRAGMENT));
        if (!called) {
            return Optional.of(new Danger(
                    "never called",
                    "that is not the start of a called function, so the top of the stack is no return address, and a"
                            + " return probe would overwrite the program's data; use an entry probe"));
        }
        return Optional.ofNullable(function)
                .filter(ReturnHazards::returnsTwice)
                .map(twice -> new Danger(
                        "returns twice",
                        twice.name() + " keeps its return address to return there again, which crashes the program"
                                + " under a return probe; use an entry probe"));
    }

    /** The kernel checks that a kprobe starts an instruction, but plants a uprobe anywhere. */
    private Optional<Danger> offBoundary(UserFunction function, long address) throws IOException {
        OptionalLong start = placement.boundary(function, address);
        if (start.isEmpty()) {
            return Optional.of(new Danger(
                    "undecodable",
                    "the code of " + function.name() + " cannot be decoded that far, and a probe inside an instruction"
                            + " corrupts the program; check it with objdump"));
        }
        return start.getAsLong() == address - function.address()
                ? Optional.empty()
                : Optional.of(new Danger(
                        "inside an instruction",
                        "that is inside the instruction at " + function.name() + "+" + start.getAsLong()
                                + ", where a probe corrupts the program; use that offset"));
    }

    private Optional<Danger> badInstruction(Spot spot) throws IOException {
        Optional<String> objection = placement.objection(spot.address());
        if (objection.isEmpty()) {
            return Optional.empty();
        }
        UserFunction function = spot.function();
        OptionalLong next = spec.kind().isReturn() ? OptionalLong.empty() : placement.next(spot.address());
        String remedy = "probe a caller";
        if (next.isPresent()) {
            boolean byName = function != null && spec.place() == ProbeSpec.Place.NAME;
            remedy = "use the next instruction that it can probe, "
                    + (function != null && byName
                            ? ProbeNotation.spell(spec.kind(), spec.object(), function.raw()) + "+"
                                    + (next.getAsLong() - function.address())
                            : ProbeNotation.spell(
                                    spec.kind(), spec.object(), "0x" + Long.toHexString(next.getAsLong())));
        }
        String subject = function != null && spot.entry() ? "the start of " + function.name() : "that";
        return Optional.of(new Danger("its first instruction", subject + " is " + objection.get() + "; " + remedy));
    }

    private Optional<Danger> loop(UserFunction function, long address) throws IOException {
        OptionalLong jump = placement.jumpBack(function, address);
        return jump.isEmpty()
                ? Optional.empty()
                : Optional.of(new Danger(
                        "starts with a loop",
                        startsWithLoop(function, jump.getAsLong()) + "; probe a caller, or "
                                + ProbeNotation.spell(spec.kind(), spec.object(), function.hexAddress())
                                + " to count the passes"));
    }

    private static String startsWithLoop(UserFunction function, long jump) {
        return function.name() + " starts with a loop: its instruction at +" + jump
                + " jumps back there, so the probe fires for each pass, not once for each call";
    }

    /** Warnings for a place whose hits are not what its function's name suggests. */
    List<String> oddities(Spot spot) throws IOException {
        List<String> warnings = new ArrayList<>();
        UserFunction function = spot.function();
        if (elf.inPlt(spot.address())) {
            warnings.add("that is the linker's stub for "
                    + placement.code().behindStub(spot.address()).orElse("a function")
                    + ", which only some of its calls pass; probe the file that defines it to see them all");
        }
        if (function == null) {
            warnings.add(
                    "no symbol covers it, so it is not checked; a probe inside an instruction corrupts the program");
        } else if (function.symbol().kind() == Kind.IFUNC) {
            warnings.add("that is in the resolver of the ifunc " + function.name() + ", which sees none of its calls");
        } else if (!function.suffix().isWholeFunction()) {
            warnings.add(
                    function.name() + " is a piece that the compiler split off, so its hits are no count of calls");
        } else if (!spot.entry() && function.go() && spot.address() < placement.entry(function)) {
            warnings.add("that is in Go's stack check, which runs again whenever the stack has grown");
        } else if (spec.place() != ProbeSpec.Place.NAME && (spot.entry() || spot.address() == function.address())) {
            placement
                    .jumpBack(function, spot.address())
                    .ifPresent(jump -> warnings.add(startsWithLoop(function, jump)));
        }
        return warnings;
    }
}
