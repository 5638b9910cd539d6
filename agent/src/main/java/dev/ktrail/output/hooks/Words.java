package dev.ktrail.output.hooks;

import dev.ktrail.decode.Location;
import dev.ktrail.model.hooks.Actor;
import dev.ktrail.model.hooks.Hook;
import dev.ktrail.model.hooks.Mechanism;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Phrases that the tables and the timeline share. None is escaped. */
public final class Words {
    private static final int MAX_LISTED = 3;

    private Words() {}

    /** Such as {@code sh[298]} or {@code bpftrace[412] (inferred)}. */
    public static String actor(Actor actor) {
        // Our own threads have names such as "java".
        String comm = actor.own() ? "ktrail" : actor.comm() == null ? "?" : actor.comm();
        String name = comm + "[" + (actor.pid() == 0 ? "?" : Integer.toString(actor.pid())) + "]";
        return name + (actor.own() ? " (own)" : "") + (actor.inferred() ? " (inferred)" : "");
    }

    /** What an attachment runs; null where the mechanism says all that is known. */
    static @Nullable String target(Hook.User user, Mechanism mechanism) {
        String label = user.label();
        String owner = user.owner();
        return switch (mechanism) {
            case KPROBE -> null;
            case LIVEPATCH -> user.patch();
            case BPF -> label == null ? null : "program " + label + (user.programInferred() ? " (inferred)" : "");
            case FTRACE ->
                (label == null ? "unknown callback" : label)
                        + (owner == null || owner.equals("kernel") ? "" : " [" + owner + "]");
        };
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

    static String count(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    /** The first few of {@code total} names. */
    static String some(List<String> names, int total) {
        int shown = Math.min(names.size(), MAX_LISTED);
        return String.join(", ", names.subList(0, shown)) + (total > shown ? " and " + (total - shown) + " more" : "");
    }

    static String hex(long address) {
        return "0x" + Long.toHexString(address);
    }

    static String places(List<Location> places) {
        return some(places.stream().map(Location::describe).toList(), places.size());
    }
}
