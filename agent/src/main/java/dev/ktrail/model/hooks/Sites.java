package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The hooked sites. Every change goes through here, which keeps the counts right and tells the observer. */
final class Sites {
    /** The most bytes that precede a function's ftrace call: an endbr64. */
    static final int ENTRY_BYTES = 4;

    private static final Mechanism[] MECHANISMS = Mechanism.values();

    private final HookObserver observer;
    private final TreeMap<Long, Site> sites = new TreeMap<>();
    private final int[] hooks = new int[MECHANISMS.length];
    private boolean counted = true;
    private @Nullable HookRules rules;

    Sites(HookObserver observer) {
        this.observer = observer;
    }

    /** A table of sites that another holds too, and so counts towards their trampolines. */
    static Sites uncounted(HookObserver observer) {
        Sites sites = new Sites(observer);
        sites.counted = false;
        return sites;
    }

    @Nullable
    HookRules rules() {
        return rules;
    }

    void expect(@Nullable HookRules newRules) {
        rules = newRules;
    }

    /** In address order. A site that was unhooked stays until {@link #forget}, so that a stale list cannot revive it. */
    Collection<Site> all() {
        return sites.values();
    }

    Map<Mechanism, Integer> counts() {
        Map<Mechanism, Integer> counts = new EnumMap<>(Mechanism.class);
        for (Mechanism mechanism : MECHANISMS) {
            counts.put(mechanism, hooks[mechanism.ordinal()]);
        }
        return counts;
    }

    @Nullable
    Site at(long key) {
        return sites.get(key);
    }

    Site open(long key, @Nullable Location location) {
        Site site = sites.get(key);
        if (site == null) {
            site = new Site(key, location);
            sites.put(key, site);
        } else if (location != null) {
            site.location = location;
        }
        return site;
    }

    /** The site at an address, which may so far be known by its function alone. */
    Site openExact(long address, @Nullable Location location) {
        Site rough = location == null ? null : sites.get(address - location.offset());
        if (rough != null && !rough.exact) {
            sites.remove(rough.key);
            rough.key = address;
            rough.exact = true;
            sites.putIfAbsent(address, rough);
        }
        return open(address, location);
    }

    /** The ftrace site of the function at an address, if one is known. */
    @Nullable
    Site entryOf(long function) {
        Site site = sites.get(function);
        if (site == null || site.state.route().isBreakpoint()) {
            site = sites.get(function + ENTRY_BYTES);
        }
        return site == null || site.state.route().isBreakpoint() ? null : site;
    }

    boolean isLivepatched(Site site) {
        if (hooks[Mechanism.LIVEPATCH.ordinal()] == 0) {
            return false;
        }
        Site entry = site.state.has(Mechanism.LIVEPATCH) ? site : entryOf(site.functionKey());
        return entry != null && entry.state.has(Mechanism.LIVEPATCH);
    }

    /** Drops the unhooked sites that were last poked before a time. */
    void forget(long beforeNs) {
        sites.values().removeIf(site -> site.state.uses().isEmpty() && site.pokedNs < beforeNs);
    }

    /** Sets what turns out to have been so all along. */
    void assume(Site site, SiteState state) {
        count(site.state, -1);
        site.state = state;
        count(state, 1);
    }

    /** Corrects what is known of a site's uses. */
    void amend(Site site, Runnable correction) {
        count(site.state, -1);
        correction.run();
        count(site.state, 1);
    }

    /** Makes a change, and reports it once for each mechanism that it touches. */
    void change(Site site, SiteState after, Origin origin) {
        SiteState before = site.state;
        assume(site, after);
        if (origin.evidence() == Evidence.BASELINE || before.uses().equals(after.uses())) {
            return;
        }
        boolean livepatched = isLivepatched(site);
        for (Mechanism mechanism : MECHANISMS) {
            Use left = lastMissing(before.uses(), after.uses(), mechanism);
            Use joined = lastMissing(after.uses(), before.uses(), mechanism);
            if (joined != null) {
                // A use that the lists revealed may know who made it.
                Origin cause = joined.origin.at().equals(origin.at()) ? joined.origin : origin;
                observer.hook(new HookChange(site, before, joined, left, cause, livepatched, rules));
            } else if (left != null) {
                Origin cause = origin.ending(left.origin);
                observer.hook(new HookChange(site, before, null, left, cause, livepatched, rules));
            }
        }
    }

    private static @Nullable Use lastMissing(List<Use> uses, List<Use> from, Mechanism mechanism) {
        for (int index = uses.size() - 1; index >= 0; index--) {
            Use use = uses.get(index);
            if (use.mechanism == mechanism && !from.contains(use)) {
                return use;
            }
        }
        return null;
    }

    private void count(SiteState state, int step) {
        for (Use use : state.uses()) {
            boolean first = use == state.first(use.mechanism);
            if (first) {
                hooks[use.mechanism.ordinal()] += step;
            }
            LiveTrampoline trampoline = use.trampoline;
            if (counted && trampoline != null && (first || use.mechanism == Mechanism.FTRACE)) {
                trampoline.everUsed = true;
                if (state.target() == trampoline.address) {
                    trampoline.sites += step;
                } else {
                    trampoline.sharedSites += step;
                }
            }
        }
    }
}
