package dev.ktrail.probe;

import dev.ktrail.probe.files.KernelFiles;
import dev.ktrail.probe.site.ProbeAttr;
import dev.ktrail.probe.site.ResolvedSite;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.value.RecordedValues;
import java.util.List;
import java.util.Optional;

/** A uprobe on raw code, which has no ELF headers to resolve it by. */
public final class BareUprobe {
    private BareUprobe() {}

    /** On the file's first byte. Throws a {@link dev.ktrail.format.KtrailException} if the kernel has no uprobes. */
    public static ProbePlan at(String path) {
        String text = "uprobe:" + path + ":+0x0";
        int pmu = KernelFiles.running().pmuType("uprobe");
        ProbeAttr attr = ProbeAttr.pmu(pmu, ProbeKind.UPROBE, path, 0, 0, RecordedValues.NONE);
        return new ProbePlan(
                new ProbeRequest(text, null),
                ProbeSpec.parse(text),
                new ResolvedSite(path, null, 0, path, attr, RecordedValues.NONE, null, null, List.of()),
                Optional::empty);
    }
}
