package dev.ktrail.output.report;

import dev.ktrail.decode.Runs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.BlobCodec;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.CodeCheck.Checked;
import dev.ktrail.format.fact.CodeCheck.Reason;
import dev.ktrail.format.fact.CodeCheck.Region;
import dev.ktrail.format.fact.CodeCheck.Shortfall;
import dev.ktrail.format.fact.ExpectedHooks;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.model.hooks.Capture;
import java.util.ArrayList;
import java.util.List;

/** The capture of agents.sh, with stricter rules than it was recorded with and a made-up comparison of its code. */
final class Incident {
    static final Capture AGENTS = Capture.of("agents-tables");

    private static final HostRules RULES = new HostRules(
            List.of(rule("unit", "vfsstat.service", false), rule("mechanism", "livepatch", true)),
            List.of(rule("in_tree", "true", false)));

    private static final CodeCheck CHECK = new CodeCheck(
            List.of(
                    new Checked(Region.TEXT, 16 << 20, 1, "/boot/vmlinuz-7.3.4+deb13-amd64", 0, List.of()),
                    new Checked(
                            Region.MODULE,
                            4 << 20,
                            78,
                            null,
                            8192,
                            List.of(
                                    new Shortfall(
                                            Reason.NO_FILE,
                                            "no file under /lib/modules",
                                            8192,
                                            true,
                                            List.of("kt_patch")),
                                    new Shortfall(
                                            Reason.UNSTEADY, "they were being loaded", 4096, false, List.of("dummy")))),
                    new Checked(
                            Region.IDT,
                            0,
                            0,
                            null,
                            0,
                            List.of(new Shortfall(Reason.NO_READING, "the kernel hides it", 0, false, List.of())))),
            BlobCodec.encode(new CodeCheck.Findings(List.of())));

    private Incident() {}

    static List<Batch> batches() {
        List<Batch> batches = new ArrayList<>();
        for (Batch batch : AGENTS.batches()) {
            if (batch instanceof Batch.Note note && note.fact() instanceof ExpectedHooks) {
                batches.add(Runs.note(RecordStream.CHANGES, note.timeNs(), RULES));
                batches.add(Runs.note(RecordStream.CHANGES, note.timeNs(), CHECK));
            } else {
                batches.add(batch);
            }
        }
        return batches;
    }

    private static HostRules.Rule rule(String key, String glob, boolean required) {
        return new HostRules.Rule(List.of(new HostRules.Term(key, List.of(glob))), required);
    }
}
