package dev.ktrail.model.hooks.state;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A site between two changes.
 *
 * @param target what the site calls, if that is one user's own code and known; otherwise 0
 * @param attachments oldest first
 */
public record SiteState(Site site, Route route, long target, List<Attachment> attachments) {
    public static SiteState empty(Site site) {
        return new SiteState(site, Route.NONE, 0, List.of());
    }

    public boolean isEmpty() {
        return attachments.isEmpty();
    }

    public boolean has(Mechanism mechanism) {
        for (Attachment attachment : attachments) {
            if (attachment.mechanism() == mechanism) {
                return true;
            }
        }
        return false;
    }

    /** The first attachment of each ftrace_ops; {@code enabled_functions} counts these. */
    List<Attachment> oneForEachOps() {
        if (attachments.size() < 2) {
            return attachments;
        }
        List<Attachment> firsts = new ArrayList<>();
        Set<Object> taken = new HashSet<>();
        for (Attachment attachment : attachments) {
            List<?> marks = attachment.what().opsMarks();
            if (Collections.disjoint(taken, marks)) {
                firsts.add(attachment);
                taken.addAll(marks);
            }
        }
        return firsts;
    }
}
