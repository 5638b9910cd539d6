package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import java.util.ArrayList;
import java.util.List;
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
    private final Change direction;
    private final Origin origin;
    private final boolean livepatched;
    private final @Nullable HookRules rules;

    HookChange(
            Site site,
            SiteState before,
            Use use,
            Change direction,
            Origin origin,
            boolean livepatched,
            @Nullable HookRules rules) {
        this.site = site;
        this.before = before;
        this.after = site.state;
        this.use = use;
        this.direction = direction;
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

    /** The hook as if the attachment were its only one. */
    public Hook alone() {
        Hook hook = hook();
        return new Hook(
                hook.address(),
                hook.function(),
                hook.offset(),
                hook.module(),
                hook.mechanism(),
                hook.route(),
                hook.trampoline(),
                List.of(user()),
                hook.opsCount(),
                hook.sharedWith(),
                hook.onLivepatched(),
                rules == null ? null : unexpected());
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
