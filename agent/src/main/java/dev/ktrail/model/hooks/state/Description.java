package dev.ktrail.model.hooks.state;

import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What some evidence says of an attachment, apart from its site and its origin.
 *
 * @param mechanism plain ftrace also where {@code identity} does not say
 * @param name a livepatch's, or that of the trace event or tracefs instance
 * @param trampoline its ftrace_ops' own, or its BPF trampoline; 0 if there is none, or it is unknown
 * @param stamp differs across a restart if it may have been switched off and on again meanwhile
 */
public record Description(
        Mechanism mechanism,
        Identity identity,
        Callback callback,
        @Nullable String name,
        @Nullable Program program,
        long trampoline,
        long stamp,
        Custody custody) {
    /** An ftrace_ops of which nothing is known, not even what it serves. */
    public static final Description SOME_OPS = of(Mechanism.FTRACE, Identity.UNKNOWN, Callback.UNKNOWN);

    /**
     * What keeps an attachment alive.
     *
     * @param holders the processes that have its link or perf event open
     * @param pins its link's paths in bpffs; null if unknown
     * @param formerHolders who held it last, if nobody does now: it is pinned, or on its way out
     */
    public record Custody(
            List<Actor> holders,
            @Nullable List<String> pins,
            @Nullable List<Actor> formerHolders) {
        public static final Custody UNKNOWN = new Custody(List.of(), null);

        public Custody(List<Actor> holders, @Nullable List<String> pins) {
            this(holders, pins, null);
        }

        /** Its holders or, with none, those before. */
        public List<Actor> lastHolders() {
            return formerHolders != null ? formerHolders : holders;
        }

        private Custody after(Custody older) {
            if (equals(UNKNOWN)) {
                return older;
            }
            return holders.isEmpty() && !older.lastHolders().isEmpty()
                    ? new Custody(holders, pins, older.lastHolders())
                    : this;
        }
    }

    public static Description of(Mechanism mechanism, Identity identity, Callback callback) {
        return new Description(mechanism, identity, callback, null, null, 0, 0, Custody.UNKNOWN);
    }

    public Description with(Identity other) {
        return new Description(mechanism, other, callback, name, program, trampoline, stamp, custody);
    }

    public Description with(Callback other) {
        return new Description(mechanism, identity, other, name, program, trampoline, stamp, custody);
    }

    public Description with(Custody other) {
        return new Description(mechanism, identity, callback, name, program, trampoline, stamp, other);
    }

    public Description named(@Nullable String other, long otherStamp) {
        return new Description(mechanism, identity, callback, other, program, trampoline, otherStamp, custody);
    }

    public Description through(long otherTrampoline) {
        return new Description(mechanism, identity, callback, name, program, otherTrampoline, stamp, custody);
    }

    /** A program is the callback, unless a kprobe or an fprobe runs it. */
    public Description running(Program other) {
        Callback code = mechanism == Mechanism.KPROBE || mechanism == Mechanism.FTRACE
                ? callback
                : Callback.inKernel(other.symbol());
        Identity traits = other.inferred() ? identity : identity.with(Identity.Kind.PROGRAM, other.id());
        return new Description(mechanism, traits, code, name, other, trampoline, stamp, custody);
    }

    /** This newer description of an attachment, completed with what only an older one says. */
    public Description plus(Description older) {
        boolean keepsProgram = program == null
                || (program.id() == null
                        && older.program != null
                        && older.program.id() != null
                        && !older.program.inferred());
        Description merged = new Description(
                identity.get(Identity.Kind.MECHANISM) != null ? mechanism : older.mechanism,
                identity.plus(older.identity),
                callback.or(older.callback),
                name != null ? name : older.name,
                keepsProgram ? older.program : program,
                trampoline != 0 ? trampoline : older.trampoline,
                stamp,
                custody.after(older.custody));
        // Thousands of sites can share one.
        return merged.equals(this) ? this : merged;
    }

    /** What is true of both, for an attachment that could be either. */
    public Description common(Description other) {
        return new Description(
                mechanism == other.mechanism ? mechanism : Mechanism.FTRACE,
                identity.common(other.identity),
                new Callback(
                        same(callback.name(), other.callback.name()),
                        same(callback.owner(), other.callback.owner()),
                        same(callback.dispatcher(), other.callback.dispatcher())),
                same(name, other.name),
                same(program, other.program),
                trampoline == other.trampoline ? trampoline : 0,
                stamp,
                custody.equals(other.custody) ? custody : Custody.UNKNOWN);
    }

    private static <T> @Nullable T same(@Nullable T one, @Nullable T other) {
        return Objects.equals(one, other) ? one : null;
    }

    public @Nullable String patch() {
        return mechanism == Mechanism.LIVEPATCH ? name : null;
    }

    /** Whether both are surely served by one ftrace_ops. */
    public boolean sharesOps(Description other) {
        return !Collections.disjoint(opsMarks(), other.opsMarks());
    }

    /** What shows which ftrace_ops serves it. All kprobes of a site share one, as do its patches and programs. */
    List<?> opsMarks() {
        return mechanism != Mechanism.FTRACE
                ? List.of(mechanism)
                : identity.traits().stream()
                        .filter(trait -> trait.kind() == Identity.Kind.OPS || trait.kind() == Identity.Kind.TRAMPOLINE)
                        .toList();
    }
}
