package dev.ktrail.model.diff;

import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Callback;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Identity;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Program;
import dev.ktrail.model.hooks.state.Site;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An attachment, less all that differs from boot to boot. Null means unknown, and fits any value.
 *
 * @param offset 0 at a function's entry, wherever its ftrace call lies
 * @param returns whether a kprobe is a kretprobe
 * @param code what it runs
 * @param holders the file names of the executables that hold it, or {@value #TRACEFS}; empty if there is none, or none is known
 */
public record HookUser(
        @Nullable Long offset,
        @Nullable Mechanism mechanism,
        @Nullable Boolean returns,
        @Nullable Runs code,
        @Nullable String owner,
        List<String> holders,
        Copies copies) {
    static final String TRACEFS = "tracefs";

    /** The callbacks that only call others. The text lists show nothing behind them. */
    private static final Pattern DISPATCHER = Pattern.compile(".*(graph|fprobe|ftrace_ops_|call_direct).*");

    private static final String PERF_FUNCTION_EVENT = "perf_ftrace_function_call";

    /** A BPF program, a livepatch or a function, by name. */
    public record Runs(Kind kind, String name) {
        /** What the name is of. */
        public enum Kind {
            PROGRAM,
            PATCH,
            CALLBACK
        }
    }

    /** What it means that several attachments are alike. */
    public enum Copies {
        /** An agent has opened its probe on each CPU. */
        ONE_USER,
        /** Each is a user of its own. */
        SEPARATE,
        /** Either. */
        UNKNOWN
    }

    /** @param tables whether it was read from the kernel's tables */
    static HookUser of(Site site, Attachment attachment, boolean tables) {
        Description what = attachment.what();
        Callback callback = what.callback();
        if (!tables && !callback.inModule() && isDispatcher(callback.name())) {
            callback = Callback.UNKNOWN;
        }
        Long returns = what.identity().get(Identity.Kind.RETURNS);
        Runs code = code(what, callback);
        return new HookUser(
                offset(site),
                what.identity().get(Identity.Kind.MECHANISM) == null && !callback.inModule() ? null : what.mechanism(),
                returns == null ? null : returns != 0,
                code,
                what.program() == null ? callback.owner() : Callback.KERNEL,
                holders(attachment),
                copies(attachment, code));
    }

    private static boolean isDispatcher(@Nullable String callback) {
        return callback != null
                && !Program.isSymbol(callback)
                && DISPATCHER.matcher(callback).matches();
    }

    /** The kernel moves a probe at a function's start past its endbr64. */
    private static @Nullable Long offset(Site site) {
        Long offset = site.offset();
        return switch (site.kind()) {
            case UPROBE -> offset;
            case BREAKPOINT -> offset != null && offset == Site.ENTRY_BYTES ? Long.valueOf(0) : offset;
            default -> Long.valueOf(0);
        };
    }

    private static @Nullable Runs code(Description what, Callback callback) {
        Program program = what.program();
        if (program != null) {
            return runs(Runs.Kind.PROGRAM, program.inferred() ? null : Program.nameOf(program.symbol()));
        }
        return what.mechanism() == Mechanism.LIVEPATCH
                ? runs(Runs.Kind.PATCH, what.patch())
                : runs(Runs.Kind.CALLBACK, callback.name());
    }

    private static @Nullable Runs runs(Runs.Kind kind, @Nullable String name) {
        return name == null ? null : new Runs(kind, name);
    }

    private static List<String> holders(Attachment attachment) {
        if (attachment.holders().isEmpty() && isOfTracefs(attachment.what())) {
            return List.of(TRACEFS);
        }
        return attachment.holders().stream()
                .map(Actor::exe)
                .filter(Objects::nonNull)
                .map(exe -> exe.substring(exe.lastIndexOf('/') + 1).replace(" (deleted)", ""))
                .distinct()
                .sorted()
                .toList();
    }

    private static boolean isOfTracefs(Description what) {
        return what.stamp() != 0 && what.program() == null;
    }

    private static Copies copies(Attachment attachment, @Nullable Runs code) {
        Description what = attachment.what();
        boolean program = code != null && code.kind() == Runs.Kind.PROGRAM;
        // A trampoline serves every CPU, and calls no program twice.
        if (program && what.mechanism() == Mechanism.BPF) {
            return Copies.SEPARATE;
        }
        if (program || !attachment.holders().isEmpty()) {
            return Copies.ONE_USER;
        }
        if (what.callback().inModule() || isOfTracefs(what)) {
            return Copies.SEPARATE;
        }
        return code == null
                        || what.mechanism() == Mechanism.KPROBE
                        || code.name().equals(PERF_FUNCTION_EVENT)
                ? Copies.UNKNOWN
                : Copies.SEPARATE;
    }

    /** How many attachments each different one has, in their order. */
    public static Map<HookUser, Integer> counted(List<HookUser> users) {
        Map<HookUser, Integer> counts = new LinkedHashMap<>();
        users.forEach(user -> counts.merge(user, 1, Integer::sum));
        return counts;
    }

    /** Whether nothing that is known of both tells them apart. */
    boolean fits(HookUser other) {
        return isAt(other.offset, other.mechanism)
                && agree(returns, other.returns)
                && agree(code, other.code)
                && agree(owner, other.owner)
                && (holders.isEmpty() || other.holders.isEmpty() || !Collections.disjoint(holders, other.holders));
    }

    boolean isAt(@Nullable Long otherOffset, @Nullable Mechanism otherMechanism) {
        return agree(offset, otherOffset) && agree(mechanism, otherMechanism);
    }

    static boolean agree(@Nullable Object one, @Nullable Object other) {
        return one == null || other == null || one.equals(other);
    }
}
