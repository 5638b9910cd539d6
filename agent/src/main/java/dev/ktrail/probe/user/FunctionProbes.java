package dev.ktrail.probe.user;

import dev.ktrail.format.KtrailException;
import dev.ktrail.probe.site.Matches;
import dev.ktrail.probe.site.ResolvedSite;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.user.SpotChecks.Danger;
import dev.ktrail.probe.user.SpotChecks.Spot;
import dev.ktrail.symbols.elf.ElfFile;
import dev.ktrail.symbols.elf.ElfSymbol.Kind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** Places one uprobe or uretprobe in one binary, and refuses where it would miscount or harm the program. */
final class FunctionProbes {
    private final ProbeSpec spec;
    private final UserBinary binary;
    private final ElfFile elf;
    private final UserFunctions functions;
    private final Placement placement;
    private final SpotChecks checks;
    private final boolean force;
    private final List<String> warnings = new ArrayList<>();

    FunctionProbes(ProbeSpec spec, UserBinary binary, UprobeOpcodes opcodes, boolean force) throws IOException {
        this.spec = spec;
        this.binary = binary;
        this.elf = binary.elf();
        this.functions = new UserFunctions(binary);
        this.placement = new Placement(new MachineCode(elf), opcodes);
        this.checks = new SpotChecks(spec, elf, placement);
        this.force = force;
    }

    /** None if the file has no function of that name. */
    List<ResolvedSite> sites(int pmu) throws IOException {
        List<Spot> spots = spec.place() == ProbeSpec.Place.NAME ? byName() : List.of(byNumber());
        if (spec.kind().isReturn() && !spots.isEmpty()) {
            if (elf.isGo()) {
                risk(binary.name() + " is a Go program. A return probe rewrites a return address on the stack, and Go's"
                        + " runtime crashes when it next moves that stack; use an entry probe");
            }
            warnings.addAll(ReturnHazards.of(binary));
        }
        List<ResolvedSite> sites = new ArrayList<>();
        for (Spot spot : spots) {
            UserFunction function = spot.function();
            long offset = function == null || spot.entry() ? 0 : spot.address() - function.address();
            long fileOffset = elf.codeOffset(spot.address()).orElseThrow(() -> notCode(spot.address()));
            boolean argumentsKnown =
                    offset == 0 && (function == null || function.symbol().kind() != Kind.GO_ASSEMBLY);
            sites.add(new FunctionSite(
                            binary,
                            function == null ? null : function.raw(),
                            function != null && !function.symbol().global(),
                            offset,
                            fileOffset,
                            argumentsKnown)
                    .resolve(spec, pmu, warnings)
                    .withDemangled(function == null ? null : function.demangled()));
        }
        return sites;
    }

    private List<Spot> byName() throws IOException {
        Selection selection = Selection.of(spec, binary, functions);
        warnings.addAll(selection.warnings());
        List<Spot> spots = new ArrayList<>();
        List<String> skipped = new ArrayList<>();
        for (UserFunction function : selection.chosen()) {
            Spot spot = spec.number() == 0
                    ? new Spot(function, placement.entry(function), true)
                    : new Spot(function, inside(function), false);
            Optional<Danger> danger = checks.danger(spot);
            boolean othersLeft = skipped.size() + 1 < selection.chosen().size();
            if (danger.isPresent() && selection.isGlob() && othersLeft) {
                skipped.add(function.name() + " (" + danger.get().label() + ")");
                continue;
            }
            danger.ifPresent(found -> risk(found.text()));
            warnings.addAll(checks.oddities(spot));
            spots.add(spot);
        }
        if (!skipped.isEmpty()) {
            warnings.add("left out, as unfit for this probe: " + Matches.some(skipped));
        }
        return spots;
    }

    private long inside(UserFunction function) {
        long address = function.address() + spec.number();
        if (elf.codeOffset(address).isEmpty() && function.symbol().size() == 0) {
            throw notCode(address);
        }
        if (function.symbol().size() != 0 && !function.symbol().contains(address)) {
            throw new KtrailException("the offset is past the end of " + function.name() + ", which is "
                    + function.symbol().size() + " bytes long");
        }
        return address;
    }

    private Spot byNumber() throws IOException {
        long number = spec.number();
        boolean isAddress = spec.place() == ProbeSpec.Place.ADDRESS
                && elf.codeOffset(number).isPresent();
        // At a fixed load address, a number below it can only be a file offset.
        OptionalLong fromOffset = spec.place() == ProbeSpec.Place.FILE_OFFSET || !elf.positionIndependent()
                ? elf.codeAddress(number)
                : OptionalLong.empty();
        long address = isAddress ? number : fromOffset.orElseThrow(() -> notCode(number));
        UserFunction function = functions.containing(address).orElse(null);
        // Where a name is not enough, Go's functions are picked by address, and must count as they do by name.
        boolean goEntry = function != null && function.go() && function.address() == address;
        Spot spot = function != null && goEntry
                ? new Spot(function, placement.entry(function), true)
                : new Spot(function, address, false);
        checks.danger(spot).ifPresent(found -> risk(found.text()));
        warnings.addAll(checks.oddities(spot));
        return spot;
    }

    private KtrailException notCode(long number) {
        return new KtrailException("0x" + Long.toHexString(number) + " is not in the code of " + binary.name()
                + "; write an address as nm and objdump print it (FILE:0x1130), or a file offset as FILE:+0x1130");
    }

    private void risk(String danger) {
        if (!force) {
            throw new KtrailException(danger + ", or pass --force");
        }
        warnings.add("forced, although " + danger);
    }
}
