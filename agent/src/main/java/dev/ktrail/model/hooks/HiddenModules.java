package dev.ktrail.model.hooks;

import dev.ktrail.model.hooks.state.Origin;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The modules that are hidden in one run. A saved state leaves them out: every checkpoint repeats the latest listing, and
 * a new run is to tell of them again.
 */
final class HiddenModules {
    private final Agenda agenda;

    /** At the decoder's time. */
    private final Set<String> names = new TreeSet<>();

    // These three are at the model's time.
    private int count;
    private boolean listed;
    private boolean listable = true;

    HiddenModules(Agenda agenda) {
        this.agenda = agenda;
    }

    /** Null unless the list of modules is readable. */
    @Nullable
    Integer count() {
        return listed && listable ? count : null;
    }

    void listable(boolean readable, long monoNs) {
        agenda.at(monoNs, () -> listable = readable);
    }

    void listed(Set<String> hidden, Origin origin) {
        for (String name : new TreeSet<>(names)) {
            if (!hidden.contains(name)) {
                ended(name, origin);
            }
        }
        for (String name : new TreeSet<>(hidden)) {
            if (names.add(name)) {
                tell(name, true, origin);
            }
        }
        agenda.at(origin.monoNs(), () -> listed = true);
    }

    /** It is back on the list, or unloaded. */
    void ended(String name, Origin origin) {
        if (names.remove(name)) {
            tell(name, false, origin);
        }
    }

    private void tell(String name, boolean hidden, Origin origin) {
        agenda.at(origin.monoNs(), () -> {
            count += hidden ? 1 : -1;
            agenda.tell(observer -> observer.moduleHidden(name, hidden, origin));
        });
    }
}
