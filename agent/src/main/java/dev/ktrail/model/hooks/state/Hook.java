package dev.ktrail.model.hooks.state;

import dev.ktrail.decode.Moment;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The attachments of one mechanism at one site. Null means unknown.
 *
 * @param trampoline null also at a shared site, which calls none
 * @param attachments oldest first; never empty
 * @param opsCount how many ftrace_ops the site serves, as {@code enabled_functions} counts; null off ftrace
 * @param sharedWith the other mechanisms at this site
 * @param onLivepatched whether this is another mechanism's hook on a livepatched function
 * @param judged whether there are rules, and they judge its mechanism
 * @param uncovered the attachments that no rule covers
 */
public record Hook(
        Site site,
        Mechanism mechanism,
        Route route,
        @Nullable Long trampoline,
        List<Attachment> attachments,
        @Nullable Integer opsCount,
        List<Mechanism> sharedWith,
        boolean onLivepatched,
        boolean judged,
        List<Attachment> uncovered) {
    /** What a hook is known by within one boot. */
    public record Key(Site.Key site, Mechanism mechanism) {}

    public Key key() {
        return new Key(site.key(), mechanism);
    }

    /** Null unless it is judged. */
    public @Nullable Boolean unexpected() {
        return judged ? !uncovered.isEmpty() : null;
    }

    public @Nullable Long address() {
        return site.address();
    }

    public @Nullable String function() {
        return site.function();
    }

    /** Null unless all attachments have the same. The kernel's own handlers go by their dispatcher. */
    public @Nullable String callback() {
        String dispatcher = common(one ->
                one.what().callback().inModule() ? null : one.what().callback().dispatcher());
        return dispatcher != null ? dispatcher : common(Attachment::callback);
    }

    /** Null unless all attachments have the same. */
    public @Nullable String owner() {
        return common(Attachment::owner);
    }

    public @Nullable Moment since() {
        return attachments.getFirst().origin().since();
    }

    public @Nullable Actor by() {
        return attachments.getFirst().by();
    }

    public Evidence evidence() {
        return attachments.getFirst().origin().evidence();
    }

    /** The site's name or, with none, its address; not escaped. */
    public String place() {
        if (function() != null || site.file() != null) {
            return site.name();
        }
        String hex = site.address() == null ? "?" : "0x" + Long.toHexString(site.address());
        return site.module() == null ? hex : hex + " [" + site.module() + "]";
    }

    public Hook only(Attachment one) {
        return new Hook(
                site,
                mechanism,
                route,
                trampoline,
                List.of(one),
                opsCount,
                sharedWith,
                onLivepatched,
                judged,
                uncovered.isEmpty() ? List.of() : List.of(one));
    }

    private @Nullable String common(Function<Attachment, @Nullable String> part) {
        String first = part.apply(attachments.getFirst());
        for (Attachment attachment : attachments) {
            if (first == null || !first.equals(part.apply(attachment))) {
                return null;
            }
        }
        return first;
    }
}
