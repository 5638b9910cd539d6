package dev.ktrail.output.report;

import dev.ktrail.format.Units;
import dev.ktrail.format.fact.BlobCodec;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.output.report.Alarms.Alarm;
import dev.ktrail.output.report.Alarms.Fault;
import dev.ktrail.output.report.Card.Tone;
import java.util.ArrayList;
import java.util.List;

/** What the kernel's code was compared with, and what was found in it that nothing explains. */
final class CodeCards {
    private CodeCards() {}

    static Card unexplained(Findings findings) {
        List<String> hidden = findings.alarms.subjects(Fault.HIDDEN_MODULE);
        List<Alarm> alarms = findings.alarms.rows(Fault.HIDDEN_MODULE);
        List<String> lines = new ArrayList<>();
        alarms.forEach(alarm -> lines.add("hidden module " + alarm.describe(findings.clock)));
        lines.addAll(differences(findings));
        List<String> sentences = Phrases.present(
                hidden.isEmpty()
                        ? null
                        : "Hidden " + Phrases.named("module", hidden)
                                + findings.clock.first(alarms.stream().map(Alarm::start)),
                findings.anyUnexplained()
                        ? "Kernel code changed in a way that nothing explains" + found(findings)
                        : null);
        if (findings.anyUnexplained()) {
            long count = findings.changes.unexplained();
            return new Card(
                    "Unexplained",
                    Tone.BAD,
                    count > 0 ? Phrases.number(count) : "Earlier",
                    "changed with no record of it",
                    lines,
                    sentences);
        }
        if (!hidden.isEmpty()) {
            return new Card(
                    "Unexplained",
                    Tone.BAD,
                    Phrases.count(hidden.size(), "module"),
                    "in the kernel, but not on its list of modules",
                    lines,
                    sentences);
        }
        if (findings.code.unexplainedBytes().isEmpty()) {
            return fileBytes(findings) == 0
                    ? Card.notChecked(
                            "Unexplained",
                            "the kernel's code was not compared with a full record of its patches",
                            lines)
                    : Card.partlyChecked(
                            "Unexplained",
                            "compared with the vendor's files, but not with a full record of its patches",
                            lines);
        }
        return new Card(
                "Unexplained",
                lines.isEmpty() ? Tone.GOOD : Tone.WARN,
                "0",
                "none found; a change since the last periodic scan would not show",
                lines,
                sentences);
    }

    private static String found(Findings findings) {
        List<ChangeRows.Row> rows = findings.changes.firstUnexplained();
        return rows.isEmpty()
                ? "."
                : ", found at " + findings.clock.brief(rows.getFirst().at().wallNs()) + findings.clock.zone() + ".";
    }

    private static List<String> differences(Findings findings) {
        ChangeRows changes = findings.changes;
        List<String> lines = new ArrayList<>();
        long standing = findings.code.unexplainedBytes().orElse(0);
        if (standing > 0) {
            lines.add(Phrases.count(standing, "byte") + " still wrong at the end");
        }
        for (ChangeRows.Row row : changes.firstUnexplained()) {
            lines.add(row.line().subject() + ", found at "
                    + findings.clock.brief(row.at().wallNs()));
        }
        if (changes.duringGaps() > 0) {
            lines.add(Phrases.count(changes.duringGaps(), "change") + " that a gap could explain");
        }
        if (changes.unreported() > 0) {
            lines.add(Phrases.count(changes.unreported(), "change") + " that the kernel may not have reported");
        }
        if (changes.unclassified() > 0) {
            lines.add(Phrases.count(changes.unclassified(), "reported poke") + " of no known kind");
        }
        return lines;
    }

    static Card verified(Findings findings) {
        KernelCode.Comparison comparison = findings.code.comparison();
        if (comparison == null) {
            return Card.notChecked(
                    "Compared with files",
                    "the recording holds no comparison with the vendor's files for the end of the range",
                    List.of());
        }
        List<CodeCheck.Checked> regions = comparison.check().regions();
        List<String> lines = regions.stream()
                .filter(part -> part.bytes() > 0 || !part.shortfalls().isEmpty())
                .map(CodeCards::describe)
                .toList();
        long bytes = fileBytes(findings);
        return new Card(
                "Compared with files",
                Tone.PLAIN,
                bytes == 0 ? "Nothing" : Units.formatSize(bytes),
                "of code and read-only data" + (bytes == 0 ? "" : result(comparison.check())),
                lines,
                List.of());
    }

    private static long fileBytes(Findings findings) {
        KernelCode.Comparison comparison = findings.code.comparison();
        return comparison == null
                ? 0
                : comparison.check().regions().stream()
                        .mapToLong(CodeCheck.Checked::fileBytes)
                        .sum();
    }

    private static String result(CodeCheck check) {
        CodeCheck.Findings found = BlobCodec.decode(check.findings(), CodeCheck.Findings.class);
        if (found == null) {
            return "; the result is damaged";
        }
        long count = found.deviations().stream()
                .filter(deviation -> deviation.reference() == CodeCheck.Reference.FILE)
                .count();
        return "; " + (count == 0 ? "no difference" : Phrases.count(count, "difference")) + " found";
    }

    private static String describe(CodeCheck.Checked part) {
        boolean unknownPart = part.shortfalls().stream().anyMatch(one -> !one.fellBack() && one.bytes() == 0);
        String unchecked = part.uncheckedBytes() == 0 ? null : Units.formatSize(part.uncheckedBytes());
        if (unknownPart) {
            unchecked = part.bytes() == 0 ? "all" : "a part";
        }
        List<String> parts = Phrases.present(
                part.fileBytes() == 0 ? null : Phrases.files(part),
                part.recordingBytes() == 0
                        ? null
                        : Units.formatSize(part.recordingBytes()) + " only with the recording",
                unchecked == null ? null : unchecked + " not compared");
        return part.region().label() + ": " + (parts.isEmpty() ? "no file" : String.join("; ", parts));
    }
}
