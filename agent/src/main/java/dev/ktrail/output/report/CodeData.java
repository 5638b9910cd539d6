package dev.ktrail.output.report;

import dev.ktrail.decode.Frames;
import dev.ktrail.decode.Location;
import dev.ktrail.format.Units;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.model.hooks.state.Callback;
import dev.ktrail.model.hooks.state.Trampoline;
import dev.ktrail.model.text.Disassembler;
import dev.ktrail.model.text.Disassembly;
import dev.ktrail.output.hooks.Words;
import java.util.List;
import java.util.Objects;

/** The page's data on the kernel's code: what it was compared with, and the trampolines. */
final class CodeData {
    private final Findings findings;
    private final PageJson json;
    private final Redaction redaction;

    CodeData(Findings findings, PageJson json) {
        this.findings = findings;
        this.json = json;
        this.redaction = json.redaction();
    }

    void write() {
        KernelCode.Comparison comparison = findings.code.comparison();
        json.text("comparedSince", comparison == null ? null : findings.clock.exact(comparison.since()))
                .list(
                        "regions",
                        comparison == null ? List.of() : comparison.check().regions(),
                        this::region)
                .list("trampolines", findings.code.rows(findings.end().state()), this::trampoline);
    }

    private void region(CodeCheck.Checked part) {
        json.text("region", part.region().label())
                .text("fileSize", part.fileBytes() == 0 ? null : Units.formatSize(part.fileBytes()))
                .text("files", part.fileBytes() == 0 ? null : Phrases.files(part))
                .text("recordingSize", part.recordingBytes() == 0 ? null : Units.formatSize(part.recordingBytes()))
                .list(
                        "shortfalls",
                        part.shortfalls(),
                        shortfall -> json.text("what", Phrases.extent(shortfall))
                                .text("why", shortfall.detail())
                                .bool("fellBack", shortfall.fellBack()));
    }

    private void trampoline(KernelCode.Row row) {
        Trampoline trampoline = row.trampoline();
        Disassembly listing = row.listing();
        String runs = trampoline.programs().isEmpty()
                ? Objects.requireNonNullElse(trampoline.callback(), "unknown callback")
                : String.join(", ", trampoline.programs());
        json.text("mechanism", trampoline.mechanism().label())
                .text("runs", runs)
                .texts("about", about(row))
                .array("code", () -> {
                    if (listing != null) {
                        listing.lines().forEach(line -> instruction(line, listing));
                    }
                });
    }

    private List<String> about(KernelCode.Row row) {
        Trampoline trampoline = row.trampoline();
        return Phrases.present(
                row.freed() == null ? use(trampoline) : "freed " + findings.clock.exact(row.freed()),
                Callback.KERNEL.equals(trampoline.owner()) ? null : trampoline.owner(),
                trampoline.since() == null ? "older than its run" : "made " + findings.clock.exact(trampoline.since()),
                trampoline.by() == null ? null : "by " + Words.actor(trampoline.by()),
                trampoline.length() == null ? null : Phrases.count(trampoline.length(), "byte"),
                redaction.showsAddresses() ? Frames.describe(null, trampoline.address()) : null);
    }

    private static String use(Trampoline trampoline) {
        if (trampoline.sites() > 0) {
            return Phrases.count(trampoline.sites(), "call site");
        }
        return trampoline.sharedSites() > 0
                ? "bypassed at " + Phrases.count(trampoline.sharedSites(), "shared site")
                : "idle";
    }

    /** {@code [offset, bytes, text, whether it names other code]}. */
    private void instruction(Disassembler.Line line, Disassembly listing) {
        Location target = line.targetLocation();
        json.array(
                null,
                () -> json.number(null, line.address() - listing.address())
                        .text(null, redaction.showsAddresses() ? line.bytes() : null)
                        .text(null, redaction.instruction(line, listing))
                        .bool(null, target != null && !Objects.equals(target.symbol(), listing.name())));
    }
}
