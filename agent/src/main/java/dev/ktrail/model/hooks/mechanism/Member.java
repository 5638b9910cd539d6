package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.decode.Moment;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Evidence;
import dev.ktrail.model.hooks.state.Identity;
import dev.ktrail.model.hooks.state.Origin;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An attachment while its site's history is being worked out. What is learnt of it holds for all of that history. */
final class Member {
    Description what;
    Origin origin;

    /** 0 until it has been given one. */
    long id;

    long twins;

    /** For one that a poke has just shown, what is certain of it; {@code what} may hold a guess. */
    @Nullable
    Description certain;

    /** Whether the poke that it came with may have been for another. */
    boolean contested;

    /** What it has come to, once the history is worked out. */
    @Nullable
    Attachment settled;

    Member(Description what, Origin origin) {
        this.what = what;
        this.origin = origin;
    }

    Member(Attachment attachment) {
        this(attachment.what(), attachment.origin());
        id = attachment.id();
        twins = attachment.twins();
    }

    /** A perf event gets its program a moment after it is opened. Where the tables show it without, the program has left. */
    boolean fits(Description other) {
        return what.identity().fits(other.identity())
                && (what.identity().get(Identity.Kind.PROGRAM) == null
                        || other.program() != null
                        || other.identity().get(Identity.Kind.OBJECT) == null);
    }

    @Nullable
    Long object() {
        return what.identity().get(Identity.Kind.OBJECT);
    }

    /** Leaves each with what is true of all, since they can no longer be told apart. */
    static void confuse(List<Member> members, Moment now) {
        Member first = members.getFirst();
        boolean sameTime = members.stream()
                .allMatch(member -> Objects.equals(member.origin.since(), first.origin.since())
                        && member.origin.evidence() == first.origin.evidence());
        Actor by = first.origin.by();
        boolean sameMaker = members.stream()
                .allMatch(member -> by == null ? member.origin.by() == null : by.isProcess(member.origin.by()));
        Origin vague = new Origin(
                now, null, by != null && sameMaker ? by.asInferred() : null, Evidence.INFERRED, false, false);
        for (Member member : members) {
            member.twins = 0;
            if (!sameTime || !sameMaker) {
                member.origin = vague;
                member.id = 0;
            }
        }
    }

    /** The same, where even which is which in the kernel's lists is unknown. */
    static void merge(List<Member> members, Moment now) {
        confuse(members, now);
        Description common = members.stream()
                .map(member -> member.what)
                .reduce(Description::common)
                .orElseThrow();
        members.forEach(member -> member.what = common);
    }
}
