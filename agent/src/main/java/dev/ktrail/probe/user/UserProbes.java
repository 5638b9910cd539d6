package dev.ktrail.probe.user;

import dev.ktrail.format.KtrailException;
import dev.ktrail.probe.files.BinaryLocator;
import dev.ktrail.probe.files.BinaryLocator.Located;
import dev.ktrail.probe.files.KernelFiles;
import dev.ktrail.probe.site.Matches;
import dev.ktrail.probe.site.ResolvedSite;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.spec.ResolveOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Resolves uprobes, uretprobes and USDT probes in each file that they name. */
public final class UserProbes {
    private final KernelFiles kernel;
    private final ResolveOptions options;

    public UserProbes(KernelFiles kernel, ResolveOptions options) {
        this.kernel = kernel;
        this.options = options;
    }

    public List<ResolvedSite> resolve(ProbeSpec spec) {
        int pmu = kernel.pmuType("uprobe");
        BinaryLocator locator = new BinaryLocator(options);
        List<Located> files = locator.locate(spec.object());
        boolean pattern = locator.isPattern(spec.object());
        if (pattern && spec.place() != ProbeSpec.Place.NAME) {
            throw new KtrailException("an address suits one file, not a glob");
        }
        UprobeOpcodes opcodes =
                new UprobeOpcodes(kernel.isRunning() ? new InstructionTrial(pmu) : UprobeOpcodes.Verdicts.UNKNOWN);
        List<ResolvedSite> sites = new ArrayList<>();
        for (Located located : files) {
            sites.addAll(UserBinary.with(located, binary -> inBinary(spec, binary, pmu, opcodes)));
        }
        if (sites.isEmpty() && pattern) {
            throw new KtrailException("none of the " + files.size() + " files that match has it (ENOENT); see `ktrail"
                    + " list --pid " + options.pid() + " '" + spec.kind().word() + ":" + spec.object() + "'`");
        }
        if (sites.isEmpty()) {
            return UserBinary.with(files.getFirst(), binary -> refuse(spec, binary, pmu));
        }
        if (pattern) {
            Matches.requireFew(sites.size());
        }
        List<String> warnings = new ArrayList<>(choiceOfFiles(spec, sites, locator.passedOver(spec.object(), files)));
        if (locator.noneIsMapped(files)) {
            warnings.add("process " + options.pid() + " has not mapped "
                    + sites.getFirst().object()
                    + ", so this fires only if it or a descendant comes to run that file; see /proc/" + options.pid()
                    + "/maps");
        }
        return sites.stream().map(site -> site.withWarnings(warnings)).toList();
    }

    /** None if the file lacks the name, since another of the probe's files may have it. */
    private List<ResolvedSite> inBinary(ProbeSpec spec, UserBinary binary, int pmu, UprobeOpcodes opcodes)
            throws IOException {
        if (spec.kind() != ProbeKind.USDT) {
            return new FunctionProbes(spec, binary, opcodes, options.force()).sites(pmu);
        }
        return UsdtProbes.matching(binary.elf().usdtNotes(), spec).isEmpty()
                ? List.of()
                : UsdtProbes.resolve(spec, binary, pmu);
    }

    /** Throws the reason why the file lacks the name. */
    private static List<ResolvedSite> refuse(ProbeSpec spec, UserBinary binary, int pmu) throws IOException {
        if (spec.kind() == ProbeKind.USDT) {
            return UsdtProbes.resolve(spec, binary, pmu);
        }
        throw new KtrailException(new Absence(binary, new UserFunctions(binary)).whyMissing(spec.name()));
    }

    private static List<String> choiceOfFiles(ProbeSpec spec, List<ResolvedSite> sites, List<Path> passedOver) {
        List<String> probed = sites.stream()
                .map(site -> Objects.requireNonNull(site.object()))
                .distinct()
                .toList();
        if (probed.size() == 1 && passedOver.isEmpty()) {
            return List.of();
        }
        return List.of(spec.object() + " fits several files; probing " + Matches.some(probed)
                + (passedOver.isEmpty()
                        ? ""
                        : ", and not "
                                + Matches.some(
                                        passedOver.stream().map(Path::toString).toList()))
                + ". A path picks one");
    }
}
