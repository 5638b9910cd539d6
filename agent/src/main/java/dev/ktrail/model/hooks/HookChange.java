package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An attachment joined a site, left it, or was redirected. What is known of it may grow for up to {@link #SETTLE_NS},
 * so each answer holds for the time of asking.
 */
public final class HookChange {
    /** How long the kernel's lists may correct a guess. Later, the correction is a change of its own. */
    public static final long SETTLE_NS = 2_000_000_000L;

    private final Site site;
    private final SiteState before;
    private final SiteState after;
    private final Use use;
    private final @Nullable Use left;
    private final Change direction;
    private final Origin origin;
    private final boolean livepatched;
    private final @Nullable HookRules rules;

    HookChange(
            Site site,
            SiteState before,
            @Nullable Use joined,
            @Nullable Use left,
            Origin origin,
            boolean livepatched,
            @Nullable HookRules rules) {
        this.site = site;
        this.before = before;
        this.after = site.state;
        this.use = joined != null ? joined : Objects.requireNonNull(left);
        this.left = left;
        this.direction = joined == null ? Change.REMOVED : left == null ? Change.ADDED : Change.CHANGED;
        this.origin = origin;
        this.livepatched = livepatched;
        this.rules = rules;
    }

    public Origin origin() {
        return origin;
    }

    /** Names the site with no address. */
    public String place() {
        Location location = site.location;
        if (location == null || location.symbol() == null) {
            return "";
        }
        boolean within = before.route().isBreakpoint() || after.route().isBreakpoint();
        return (within ? location : new Location(location.symbol(), 0, location.module())).describe();
    }

    public @Nullable String function() {
        Location location = site.location;
        return location == null ? null : location.symbol();
    }

    public Mechanism mechanism() {
        return use.mechanism;
    }

    /** What happened to the attachment. */
    public Change direction() {
        return direction;
    }

    /** What happened to the hook, which may have other attachments. */
    public Change change() {
        if (!before.has(use.mechanism)) {
            return Change.ADDED;
        }
        return after.has(use.mechanism) ? Change.CHANGED : Change.REMOVED;
    }

    /** Whether the next reading of the kernel's lists is likely to say more. */
    public boolean incomplete() {
        return use.incomplete && direction != Change.REMOVED;
    }

    /** The hook after the change or, if that removed it, before. */
    public Hook hook() {
        return Hook.of(site, after.has(use.mechanism) ? after : before, use.mechanism, livepatched, rules);
    }

    /**
     * The hook as it was, with only the attachments that no rule covered and that this change ended; null if there are
     * none, or if what took their place is no more expected.
     *
     * @param redirected the earlier change that made them what they were, if it was not their attaching
     */
    public @Nullable Hook unexpectedDeparture(@Nullable Origin redirected) {
        List<Hook.User> gone = left == null ? List.of() : unexpectedUsers(left);
        if (gone.isEmpty()
                || (direction == Change.CHANGED && !unexpectedUsers(use).isEmpty())) {
            return null;
        }
        return Hook.of(site, before, use.mechanism, livepatched, rules)
                .with(gone.stream()
                        .map(user -> redirected == null ? user : user.from(redirected))
                        .toList());
    }

    private List<Hook.User> unexpectedUsers(Use attachment) {
        List<Hook.User> users = new ArrayList<>(1);
        Hook.addUsers(attachment, users);
        users.removeIf(user -> rules == null || rules.expects(function(), attachment.mechanism, user));
        return users;
    }

    /** The attachment itself; of a BPF trampoline's programs, the last. */
    public Hook.User user() {
        List<Hook.User> users = new ArrayList<>(1);
        Hook.addUsers(use, users);
        return users.getLast();
    }

    /** Whether there are rules, and none covers the attachment. */
    public boolean unexpected() {
        return rules != null && !rules.expects(function(), use.mechanism, user());
    }
}
