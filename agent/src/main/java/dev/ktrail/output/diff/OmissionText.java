package dev.ktrail.output.diff;

import dev.ktrail.model.diff.Difference;
import dev.ktrail.model.diff.KernelView;
import dev.ktrail.model.diff.Omission;
import dev.ktrail.output.hooks.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Says what {@code diff} did not compare, and why, in a line for each reason. None is escaped. */
final class OmissionText {
    private OmissionText() {}

    static List<String> lines(List<Omission> omissions) {
        Map<Omission.Reason, List<Omission>> byReason = omissions.stream()
                .collect(Collectors.groupingBy(Omission::reason, LinkedHashMap::new, Collectors.toList()));
        List<String> lines = new ArrayList<>();
        byReason.forEach((reason, alike) -> {
            List<String> names = alike.stream()
                    .flatMap(omission -> omission.names().stream())
                    .distinct()
                    .toList();
            String sides = alike.stream()
                    .map(Omission::side)
                    .distinct()
                    .map(KernelView.Side::name)
                    .collect(Collectors.joining(" and "));
            lines.add("not compared: " + subject(reason, alike)
                    + (names.isEmpty() ? "" : " (" + Words.some(names, names.size()) + ")") + "; in " + sides + ", "
                    + cause(reason));
        });
        return lines;
    }

    private static String subject(Omission.Reason reason, List<Omission> alike) {
        return switch (reason) {
            case NO_FUNCTION_LIST -> "ftrace, BPF and livepatch hooks";
            case NO_KPROBE_LIST -> "kprobes";
            case NO_TABLES -> "some hooks on tracepoints, user code and BPF programs";
            case NO_LINKS -> "hooks on tracepoints, user code and BPF programs";
            case UNNAMED_SITE -> "some hooks";
            case UNNAMED_USER -> "whose some hooks are";
            case NO_BUILD_ID -> "the builds of some modules";
            case GAP, STALLED, NO_MODULE_LIST, NO_LIVEPATCH_LIST, NO_RELEASE ->
                alike.stream()
                        .map(Omission::what)
                        .distinct()
                        .sorted()
                        .map(OmissionText::things)
                        .collect(Collectors.joining(", "));
        };
    }

    private static String things(Difference.What what) {
        return switch (what) {
            case KERNEL -> "kernel release";
            case LIVEPATCH -> "livepatches";
            default -> what.label() + "s";
        };
    }

    private static String cause(Omission.Reason reason) {
        return switch (reason) {
            case GAP -> "the time lies in a gap or outside the recording";
            case STALLED -> "the recorder had ceased to read the kernel's lists";
            case NO_FUNCTION_LIST -> "the list of hooked functions was not read";
            case NO_KPROBE_LIST, NO_MODULE_LIST, NO_LIVEPATCH_LIST -> "their list was not read";
            case NO_TABLES -> "the kernel's tables were not read";
            case NO_LINKS -> "neither the kernel's tables nor BPF links were read";
            case UNNAMED_SITE -> "a hooked site has no name";
            case UNNAMED_USER -> "an attachment's code or holder is unknown";
            case NO_BUILD_ID -> "their build ids are unknown";
            case NO_RELEASE -> "it is unknown";
        };
    }
}
