package dev.ktrail.probe.user;

import dev.ktrail.format.KtrailException;
import dev.ktrail.probe.files.BinaryLocator;
import dev.ktrail.probe.files.KernelFiles;
import dev.ktrail.probe.site.CompilerSuffix;
import dev.ktrail.probe.site.FunctionChoice;
import dev.ktrail.probe.site.ResolvedSite;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.symbols.elf.ElfFile;
import dev.ktrail.symbols.elf.ElfSymbol;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Resolves uprobes, uretprobes and USDT probes to file offsets, and refuses those that would harm the program. */
public final class UserProbes {
    private static final int MAX_CHECKED_OFFSET = 4 << 20;

    private final KernelFiles kernel;
    private final ResolveOptions options;

    public UserProbes(KernelFiles kernel, ResolveOptions options) {
        this.kernel = kernel;
        this.options = options;
    }

    public List<ResolvedSite> resolve(ProbeSpec spec) {
        int pmu = kernel.pmuType("uprobe");
        List<ResolvedSite> sites = new ArrayList<>();
        for (BinaryLocator.Located located : new BinaryLocator(options).locate(spec.object())) {
            sites.addAll(UserBinary.with(
                    located,
                    binary -> spec.kind() == ProbeKind.USDT
                            ? UsdtProbes.resolve(spec, binary, pmu)
                            : new InBinary(spec, binary, pmu, binary.elf().isGo()).sites()));
        }
        return sites;
    }

    private final class InBinary {
        private final ProbeSpec spec;
        private final UserBinary binary;
        private final ElfFile elf;
        private final int pmu;
        private final boolean go;
        private final List<String> warnings = new ArrayList<>();

        InBinary(ProbeSpec spec, UserBinary binary, int pmu, boolean go) {
            this.spec = spec;
            this.binary = binary;
            this.elf = binary.elf();
            this.pmu = pmu;
            this.go = go;
        }

        List<ResolvedSite> sites() throws IOException {
            if (go && spec.kind().isReturn()) {
                risk(binary.name() + " is a Go program. A return probe rewrites a return address on the stack, and Go's"
                        + " runtime crashes when it next moves that stack; use an entry probe");
            }
            UserFunctions functions = new UserFunctions(binary);
            if (spec.place() != ProbeSpec.Place.NAME) {
                long address = address();
                Optional<ElfSymbol> function = functions.containing(address);
                return List.of(site(function.orElse(null), address));
            }
            FunctionChoice<ElfSymbol> choice = functions.named(spec);
            warnings.addAll(choice.warnings());
            List<ResolvedSite> sites = new ArrayList<>();
            for (ElfSymbol function : choice.chosen()) {
                if (function.size() != 0 && !function.contains(function.address() + spec.number())) {
                    throw new KtrailException("the offset is past the end of " + function.name() + ", which is "
                            + function.size() + " bytes long");
                }
                if (choice.chosen().size() == 1 || !spec.kind().isReturn() || function.address() != elf.entryPoint()) {
                    sites.add(site(function, function.address() + spec.number()));
                }
            }
            return sites;
        }

        private long address() {
            long number = spec.number();
            if (spec.place() == ProbeSpec.Place.ADDRESS
                    && elf.codeOffset(number).isPresent()) {
                return number;
            }
            // At a fixed load address, a number below it can only be a file offset.
            OptionalLong fromOffset = spec.place() == ProbeSpec.Place.FILE_OFFSET || !elf.positionIndependent()
                    ? elf.codeAddress(number)
                    : OptionalLong.empty();
            return fromOffset.orElseThrow(() -> notCode(number));
        }

        private KtrailException notCode(long number) {
            return new KtrailException("0x" + Long.toHexString(number) + " is not in the code of " + binary.name()
                    + "; write an address as nm and objdump print it (FILE:0x1130), or a file offset as FILE:+0x1130");
        }

        private ResolvedSite site(@Nullable ElfSymbol function, long address) throws IOException {
            long fileOffset = elf.codeOffset(address).orElseThrow(() -> notCode(address));
            long offset = function == null ? 0 : address - function.address();
            if (spec.kind().isReturn() && !isCalled(function, address)) {
                risk("that is not the start of a called function, so the top of the stack is no return address, and a"
                        + " return probe would overwrite the program's data; use an entry probe");
            }
            if (function == null) {
                warnings.add(
                        "no symbol covers it, so it is not checked; a probe inside an instruction corrupts the program");
            } else if (offset != 0) {
                checkBoundary(function, offset, fileOffset - offset);
            }
            return new FunctionSite(binary, function == null ? null : function.name(), offset, fileOffset, offset == 0)
                    .resolve(spec, pmu, warnings);
        }

        private boolean isCalled(@Nullable ElfSymbol function, long address) {
            return address != elf.entryPoint()
                    && (function == null
                            || (function.address() == address
                                    && CompilerSuffix.of(function.name()) != CompilerSuffix.FRAGMENT));
        }

        private void checkBoundary(ElfSymbol function, long offset, long functionOffset) throws IOException {
            int start = offset < 0 || offset > MAX_CHECKED_OFFSET
                    ? -1
                    : InstructionBoundary.startOf(
                            elf.bytes(functionOffset, (int) offset + InstructionBoundary.LONGEST_INSTRUCTION),
                            (int) offset);
            if (start < 0) {
                risk(
                        "the code of " + function.name()
                                + " cannot be decoded that far, and a probe inside an instruction corrupts the program; check it with objdump");
            } else if (start != offset) {
                risk("that is inside the instruction at " + function.name() + "+" + start
                        + ", where a probe corrupts the program; use that offset");
            }
        }

        private void risk(String danger) {
            if (!options.force()) {
                throw new KtrailException(danger + ", or pass --force");
            }
            warnings.add("forced, although " + danger);
        }
    }
}
