package dev.ktrail.output.hooks;

import dev.ktrail.decode.Location;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.hooks.state.Program;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Phrases that the tables and the timeline share. None is escaped. */
public final class Words {
    private static final int MAX_LISTED = 3;
    private static final int CONTAINER_ID = 64;
    private static final int SHORT_CONTAINER_ID = 12;

    private Words() {}

    /** Such as {@code sh[298]} or {@code bpftrace[412] in trace.service (inferred)}. */
    public static String actor(Actor actor) {
        return process(actor) + (actor.inferred() ? " (inferred)" : "");
    }

    static String process(Actor actor) {
        // Our own threads have names such as "java".
        String comm = actor.own() ? "ktrail" : actor.comm() == null ? "?" : actor.comm();
        String name = comm + "[" + (actor.pid() == 0 ? "?" : Integer.toString(actor.pid())) + "]";
        String container = actor.container();
        if (actor.own()) {
            return name + " (own)";
        }
        if (container != null) {
            return name + " in container " + container(container);
        }
        return actor.unit() == null ? name : name + " in " + actor.unit();
    }

    /** An id as short as Docker prints it, or a name. */
    public static String container(String container) {
        return container.length() == CONTAINER_ID ? container.substring(0, SHORT_CONTAINER_ID) : container;
    }

    public static String program(Program program) {
        return Objects.requireNonNullElse(program.name(), "?") + (program.inferred() ? " (probably)" : "");
    }

    /** What attachments of one mechanism and owner run; null where the mechanism says all that is known. */
    static @Nullable String targets(List<Attachment> attachments) {
        Attachment first = attachments.getFirst();
        List<String> names = attachments.stream()
                .map(Words::target)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        if (names.isEmpty()) {
            return null;
        }
        boolean programs = attachments.stream().allMatch(one -> one.what().program() != null);
        return "-> " + (!programs ? "" : names.size() == 1 ? "program " : "programs ") + some(names, names.size())
                + (first.what().callback().inModule() ? " [" + first.owner() + "]" : "");
    }

    private static @Nullable String target(Attachment attachment) {
        Program program = attachment.what().program();
        if (program != null) {
            return program(program);
        }
        return switch (attachment.mechanism()) {
            case KPROBE -> attachment.what().callback().inModule() ? attachment.callback() : null;
            case LIVEPATCH -> attachment.patch();
            case BPF, UPROBE -> null;
            case FTRACE, TRACEPOINT -> Objects.requireNonNullElse(attachment.callback(), "unknown callback");
        };
    }

    /** Such as {@code pinned at /sys/fs/bpf/agent/open}; null if none is. */
    public static @Nullable String pins(List<Attachment> attachments) {
        List<String> paths = attachments.stream()
                .flatMap(one -> Objects.requireNonNullElse(one.what().custody().pins(), List.<String>of()).stream())
                .distinct()
                .toList();
        return paths.isEmpty() ? null : "pinned at " + some(paths, paths.size());
    }

    /** Such as {@code site shared by 3, with kprobe}; null for a site of its own. */
    static @Nullable String sharing(Hook hook) {
        Integer count = hook.opsCount();
        if (count == null || count < 2) {
            return null;
        }
        String others = hook.sharedWith().stream().map(Mechanism::label).collect(Collectors.joining(" and "));
        return "site shared by " + count + (others.isEmpty() ? "" : ", with " + others);
    }

    /** What sets a module apart from those of the kernel's package. */
    public static List<String> provenance(ModuleState module) {
        String taint = Objects.requireNonNullElse(module.taint(), "");
        return Stream.of(
                        taint.contains("O") ? "out-of-tree" : null,
                        taint.contains("E") ? "unsigned" : null,
                        module.signer() != null && (taint.contains("O") || module.isUnexpected())
                                ? "signed by " + module.signer()
                                : null,
                        Boolean.FALSE.equals(module.inTree()) || module.isUnexpected() ? module.file() : null)
                .filter(Objects::nonNull)
                .toList();
    }

    static String count(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    /** The first few of {@code total} names. */
    public static String some(List<String> names, int total) {
        int shown = Math.min(names.size(), MAX_LISTED);
        return String.join(", ", names.subList(0, shown)) + (total > shown ? " and " + (total - shown) + " more" : "");
    }

    static String state(Livepatch patch) {
        return patch.replacedBy() == null ? patch.state().label() : "replaced by " + patch.replacedBy();
    }

    static String hex(long address) {
        return "0x" + Long.toHexString(address);
    }

    public static String places(List<Location> places) {
        return some(places.stream().map(Location::describe).toList(), places.size());
    }
}
