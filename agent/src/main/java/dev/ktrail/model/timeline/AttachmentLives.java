package dev.ktrail.model.timeline;

import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Change;
import dev.ktrail.model.hooks.state.Evidence;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookChange;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.hooks.state.SiteChange;
import dev.ktrail.model.timeline.Stretch.Ending;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Tells of each attachment that overlaps a range, once its life is over or the range is. At any time in the range, the
 * lives that hold then are the attachments that {@link dev.ktrail.model.hooks.HooksAt} gives for it.
 */
public final class AttachmentLives extends RangeWatch {
    /** An attachment whose origin the model gives up starts another life, though its id may come out the same. */
    private record Who(long id, long originNs) {
        Who(Attachment attachment) {
            this(attachment.id(), attachment.origin().monoNs());
        }
    }

    /**
     * A life so far.
     *
     * @param uncovered by the present rules, which may yet change as more is learnt of it
     * @param wasUncovered by earlier rules, within the range
     */
    private record Living(
            Hook hook,
            Attachment attachment,
            boolean uncovered,
            boolean wasUncovered,
            Origin start,
            @Nullable Origin redirect) {
        Living now(Hook newHook, Attachment newAttachment, boolean nowUncovered) {
            return new Living(newHook, newAttachment, nowUncovered, wasUncovered, start, redirect);
        }

        boolean unexpected() {
            return uncovered || wasUncovered;
        }

        Living underNewRules() {
            return new Living(hook, attachment, uncovered, unexpected(), start, redirect);
        }
    }

    private final Map<Site.Key, Map<Who, Living>> sites = new LinkedHashMap<>();
    private final LifeFolding folding;
    private @Nullable Moment previousRunEnd;

    /** @param alike hears those that {@link LifeFolding} puts together, in no order of time */
    public AttachmentLives(KernelModel model, TimeRange range, Consumer<List<AttachmentLife>> alike) {
        super(model, range);
        folding = new LifeFolding(alike);
        model.observe(this);
    }

    @Override
    public void hook(HookChange change) {
        Site.Key site = change.hook().site().key();
        if (ignores(site)) {
            return;
        }
        Attachment attachment = change.attachment();
        Origin origin = change.origin();
        Map<Who, Living> living = sites.computeIfAbsent(site, _ -> new LinkedHashMap<>(2));
        Who who = new Who(attachment);
        Living old = living.remove(who);
        Living told = born(change.hook(), attachment, change.isUnexpected(), origin);
        if (change.direction() == Change.ADDED) {
            living.put(who, told);
        } else if (change.direction() == Change.REMOVED) {
            // With no id it is one of several that are being followed, and all of those are lost track of below.
            if (old != null || attachment.id() != 0) {
                end(old == null ? told : old.now(old.hook, attachment, told.uncovered), origin, Ending.ENDED);
            }
        } else if (old != null) {
            end(old, origin, Ending.REDIRECTED);
            living.put(who, new Living(told.hook, attachment, told.uncovered, false, old.start, origin));
        } else {
            living.put(who, told);
        }
        compare(site, model.table().hooks(site, origin.monoNs()), origin.at());
    }

    @Override
    public void revised(SiteChange step) {
        Site.Key site = step.after().site().key();
        if (!ignores(site)) {
            Moment at = step.origin().at();
            compare(site, model.table().hooks(site, at.monoNs()), at);
        }
    }

    /** The lists name the hooks whose pokes have no name, so those would be told twice. */
    private boolean ignores(Site.Key site) {
        return passed() || site.kind() == Site.Kind.NAMELESS;
    }

    @Override
    protected void survey(HookState state, Moment at) {
        Map<Site.Key, List<Hook>> present = state.hooks().stream()
                .collect(Collectors.groupingBy(hook -> hook.site().key(), LinkedHashMap::new, Collectors.toList()));
        sites.keySet().forEach(site -> present.putIfAbsent(site, List.of()));
        present.forEach((site, hooks) -> compare(site, hooks, at));
    }

    /** Takes up the attachments that a site has, and gives up those that it has lost with no news of their leaving. */
    private void compare(Site.Key site, List<Hook> hooks, Moment at) {
        Map<Who, Living> before = sites.computeIfAbsent(site, _ -> new LinkedHashMap<>(0));
        Map<Who, Living> after = new LinkedHashMap<>(2);
        for (Hook hook : hooks) {
            Set<Attachment> uncovered = Collections.newSetFromMap(new IdentityHashMap<>(0));
            uncovered.addAll(hook.uncovered());
            for (Attachment one : hook.attachments()) {
                Who who = new Who(one);
                Living old = before.remove(who);
                boolean unexpected = uncovered.contains(one);
                after.put(
                        who, old != null ? old.now(hook, one, unexpected) : born(hook, one, unexpected, one.origin()));
            }
        }
        before.values().forEach(lost -> giveUp(lost, at));
        if (after.isEmpty()) {
            sites.remove(site);
        } else {
            sites.put(site, after);
        }
    }

    /** @param news by which it became known; only that says whether one of a later baseline came during a gap */
    private Living born(Hook hook, Attachment attachment, boolean unexpected, Origin news) {
        Origin start = attachment.origin();
        if (start.evidence() == Evidence.BASELINE) {
            long runNs = model.context().run().monoNs();
            Moment at = start.monoNs() < runNs ? start.at() : model.context().moment(runNs);
            start = new Origin(at, null, null, Evidence.BASELINE, false, news.duringGap() && start.monoNs() >= runNs);
        }
        return new Living(hook, attachment, unexpected, false, start, null);
    }

    private void giveUp(Living lost, Moment at) {
        Moment runEnd = previousRunEnd;
        if (runEnd != null && !hasBaseline() && lost.start.monoNs() <= runEnd.monoNs()) {
            end(lost, Origin.inferred(runEnd, false), Ending.RUN_ENDED);
        } else {
            end(lost, Origin.inferred(at, false), Ending.LOST_TRACK);
        }
    }

    @Override
    protected void rulesEnd() {
        sites.values().forEach(living -> living.replaceAll((_, one) -> one.underNewRules()));
    }

    @Override
    protected void restarted(Moment previousEnd, boolean sameBoot) {
        previousRunEnd = sameBoot ? previousEnd : null;
        if (!sameBoot) {
            endAll(previousEnd, Ending.RUN_ENDED);
        }
    }

    @Override
    protected void endAll(Moment at, Ending ending) {
        Origin origin = Origin.inferred(at, false);
        sites.values().forEach(living -> living.values().forEach(one -> end(one, origin, ending)));
        sites.clear();
        folding.flush();
    }

    private void end(Living one, Origin end, Ending ending) {
        Stretch stretch = new Stretch(one.start, end, ending);
        if (stretch.overlaps(range)) {
            folding.add(new AttachmentLife(one.hook, one.attachment, one.unexpected(), stretch, one.redirect));
        }
    }
}
