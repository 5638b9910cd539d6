package dev.ktrail.model.hooks.state;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What tells one attachment from another. Each source of evidence shows some of these traits, and two sightings can be
 * of one attachment unless they differ in a trait that both show.
 */
public record Identity(List<Trait> traits) {
    public static final Identity UNKNOWN = new Identity(List.of());

    private static final List<Identity> OF_MECHANISMS = Stream.of(Mechanism.values())
            .map(mechanism -> UNKNOWN.with(Kind.MECHANISM, hash(mechanism.label())))
            .toList();

    /** What a trait is of. */
    public enum Kind {
        MECHANISM,
        /** The ftrace_ops that the site serves it through. */
        OPS,
        /** That ops' trampoline. */
        TRAMPOLINE,
        /** 1 if that ops has the registers saved. */
        REGISTERS,
        /** 1 for a return probe. */
        RETURNS,
        /** The address of the struct that was registered. */
        OBJECT,
        /** A hash of what that struct holds, since its memory is soon used again. */
        CONTENT,
        /** A hash of the name of the handler behind an ops, where only a list shows that. */
        HANDLER,
        /** The id of the perf event that made it. */
        PERF_EVENT,
        /** What the kernel allocated when tracefs switched its event on. */
        ENABLING,
        LINK,
        PROGRAM,
        /** Where the program's code starts. */
        PROGRAM_CODE,
        /** A hash of the livepatch's name. */
        PATCH
    }

    /** One thing that was seen. */
    public record Trait(Kind kind, long value) {}

    public static Identity of(Mechanism mechanism) {
        return OF_MECHANISMS.get(mechanism.ordinal());
    }

    /** A null value adds nothing. */
    public Identity with(Kind kind, @Nullable Long value) {
        if (value == null || get(kind) != null) {
            return this;
        }
        Trait[] more = traits.toArray(new Trait[traits.size() + 1]);
        int place = traits.size();
        for (; place > 0 && more[place - 1].kind.compareTo(kind) > 0; place--) {
            more[place] = more[place - 1];
        }
        more[place] = new Trait(kind, value);
        return new Identity(List.of(more));
    }

    public Identity with(Kind kind, boolean value) {
        return with(kind, value ? 1L : 0L);
    }

    public @Nullable Long get(Kind kind) {
        for (Trait trait : traits) {
            if (trait.kind() == kind) {
                return trait.value();
            }
        }
        return null;
    }

    /** Whether both can be of one attachment. */
    public boolean fits(Identity other) {
        for (Trait trait : traits) {
            for (Trait theirs : other.traits) {
                if (trait.kind() == theirs.kind() && trait.value() != theirs.value()) {
                    return false;
                }
            }
        }
        return true;
    }

    /** Whether both must be of one attachment. */
    public boolean proves(Identity other) {
        return fits(other)
                && (shares(other, Kind.OBJECT)
                        || shares(other, Kind.LINK)
                        || shares(other, Kind.PROGRAM)
                        || shares(other, Kind.PATCH));
    }

    public boolean shares(Identity other, Kind kind) {
        Long value = get(kind);
        return value != null && value.equals(other.get(kind));
    }

    /** With the traits that only the other shows. */
    public Identity plus(Identity other) {
        Identity all = this;
        for (Trait trait : other.traits) {
            all = all.with(trait.kind(), trait.value());
        }
        return all;
    }

    /** The traits that both have. */
    public Identity common(Identity other) {
        return new Identity(traits.stream().filter(other.traits::contains).toList());
    }

    /** FNV-1a of the parts' text, which is the same in every run. */
    public static long hash(@Nullable Object... parts) {
        long hash = 0xcbf29ce484222325L;
        for (Object part : parts) {
            String text = String.valueOf(part);
            for (int index = 0; index <= text.length(); index++) {
                hash = (hash ^ (index < text.length() ? text.charAt(index) : 0)) * 0x100000001b3L;
            }
        }
        return hash ^ hash >>> 29;
    }
}
