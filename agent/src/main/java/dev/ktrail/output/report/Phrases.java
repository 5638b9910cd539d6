package dev.ktrail.output.report;

import dev.ktrail.format.Units;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.output.hooks.Words;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The report's wording of numbers, lists, gaps and comparisons. */
final class Phrases {
    private static final int MAX_MODULES_NAMED = 20;

    private Phrases() {}

    static String number(long value) {
        return String.format(Locale.ROOT, "%,d", value);
    }

    static String count(long count, String noun) {
        return number(count) + " " + noun + (count == 1 ? "" : "s");
    }

    /** Those of the phrases that apply. */
    static List<String> present(@Nullable String... phrases) {
        return Stream.of(phrases).filter(Objects::nonNull).toList();
    }

    /** Such as {@code modules a, b}. */
    static String named(String noun, List<String> names) {
        return noun + (names.size() == 1 ? " " : "s ") + Words.some(names, names.size());
    }

    /** The fact names a file only where there is just one. */
    static String files(CodeCheck.Checked part) {
        return Objects.requireNonNullElse(part.file(), count(part.files(), "file"));
    }

    /** Such as {@code 8.0 KiB of kt_patch}. */
    static String extent(CodeCheck.Shortfall part) {
        String size = part.bytes() == 0 ? "all" : Units.formatSize(part.bytes());
        List<String> modules = part.modules();
        if (modules.isEmpty()) {
            return size;
        }
        return size + " of "
                + (modules.size() > MAX_MODULES_NAMED ? count(modules.size(), "module") : String.join(", ", modules));
    }

    static String lack(Feature feature) {
        return feature.name() + (feature.available() == null ? " is unproven" : " was missing");
    }

    static String cause(Gap gap) {
        return switch (gap.reason()) {
            case RING_FULL -> "a ring overflowed";
            case HANDOFF_FULL -> "the recorder fell behind";
            case STORE_FAILED -> "the store could not be written";
            case CPU_OFFLINE -> "a CPU was offline";
            case NOT_RUNNING -> gap.probe() == null ? "the recorder was not running" : "a probe was not attached";
            case RATE_LIMITED -> "a probe was throttled";
            case PAUSED -> "a probe was paused";
            case DAMAGED -> "the recording is damaged";
            case PRUNED -> "older records were pruned";
        };
    }

    /** What a gap may have cost, such as {@code probe hits on CPU 3}. */
    static String scope(Gap gap) {
        String what = switch (gap.stream()) {
            case CHANGES -> "kernel changes";
            case TASKS -> "process names and mappings";
            case SAMPLES -> "probe hits";
            case null -> "all records";
        };
        return (gap.probe() == null ? what : "hits of " + gap.probe())
                + (gap.cpu() == null ? "" : " on CPU " + gap.cpu());
    }
}
