package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Route;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.hooks.state.TrampolineCode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one reading says is attached, site by site. */
final class ListedSites {
    /** One site. */
    static final class Entry {
        Site site;
        Route route;
        long target;

        /** One for each attachment. */
        final List<Description> attachments = new ArrayList<>(1);

        /** One for each ftrace_ops whose attachments could not be listed, and may be several. */
        final List<Description> groups = new ArrayList<>(0);

        private Entry(Site site, Route route) {
            this.site = site;
            this.route = route;
        }
    }

    /** Gives the attachments of a mechanism that rides on ftrace, at a site where its ftrace_ops is. */
    @FunctionalInterface
    interface Riders {
        /** @param trampoline what a direct call there leads to, if that is known */
        List<Description> at(Site site, @Nullable TrampolineCode trampoline);
    }

    private final Map<Site.Key, Entry> entries = new LinkedHashMap<>();

    /** The first caller's route stands. */
    Entry at(Site site, Route route) {
        Entry entry = entries.computeIfAbsent(site.key(), _ -> new Entry(site, route));
        entry.site = entry.site.or(site);
        return entry;
    }

    @Nullable
    Entry get(Site.Key key) {
        return entries.get(key);
    }

    Collection<Entry> all() {
        return entries.values();
    }
}
