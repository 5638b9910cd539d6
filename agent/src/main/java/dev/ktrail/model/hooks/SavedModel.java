package dev.ktrail.model.hooks;

import dev.ktrail.decode.Moment;
import dev.ktrail.format.DamagedException;
import dev.ktrail.model.hooks.evidence.ModuleLoads;
import dev.ktrail.model.hooks.evidence.ProgramLoads;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Exits;
import dev.ktrail.model.hooks.state.Health;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.Route;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.hooks.state.SiteState;
import dev.ktrail.model.hooks.state.Sources;
import dev.ktrail.model.hooks.state.TrampolineCode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a {@link KernelModel} needs to go on from a moment at which it was settled. It is stored by the rules of facts,
 * and so is every record that it holds: never rename a component of one, and make new ones nullable.
 *
 * <p>A storm's attachments share their description and, but for the time, their origin, so those stand once.
 */
public record SavedModel(List<Description> descriptions, List<Origin> origins, List<SavedSite> sites, Rest rest) {
    /** A {@link SiteState}. */
    public record SavedSite(Site site, Route route, long target, List<SavedAttachment> attachments) {}

    /** An {@link Attachment}, with {@code what} and {@code origin} as indices. */
    public record SavedAttachment(long id, int what, int origin, long monoNs, long wallNs, long twins) {}

    /**
     * What is known besides the attachments.
     *
     * @param served the trampolines that some hook has used
     * @param modules null if they have never been listed
     * @param gapNs when a gap was noted that no reading has followed yet
     */
    public record Rest(
            List<TrampolineCode> trampolines,
            List<Long> served,
            List<ProgramLoads.Load> programs,
            @Nullable List<ModuleLoads.Load> modules,
            List<Exits.Exit> exits,
            Health health,
            Sources sources,
            long previousReadingNs,
            @Nullable Long gapNs) {}

    static SavedModel of(Collection<SiteState> states, Rest rest) {
        Map<Description, Integer> descriptions = new LinkedHashMap<>();
        Map<Origin, Integer> origins = new LinkedHashMap<>();
        List<SavedSite> sites = new ArrayList<>();
        for (SiteState state : states) {
            List<SavedAttachment> attachments = new ArrayList<>(1);
            for (Attachment attachment : state.attachments()) {
                Moment at = attachment.origin().at();
                Origin timeless = attachment.origin().movedTo(new Moment(at.bootId(), 0, 0, at.dated()));
                attachments.add(new SavedAttachment(
                        attachment.id(),
                        index(descriptions, attachment.what()),
                        index(origins, timeless),
                        at.monoNs(),
                        at.wallNs(),
                        attachment.twins()));
            }
            sites.add(new SavedSite(state.site(), state.route(), state.target(), attachments));
        }
        return new SavedModel(List.copyOf(descriptions.keySet()), List.copyOf(origins.keySet()), sites, rest);
    }

    private static <T> int index(Map<T, Integer> known, T value) {
        return known.computeIfAbsent(value, _ -> known.size());
    }

    /** @throws DamagedException if an index leads nowhere */
    List<SiteState> siteStates() {
        return sites.stream()
                .map(saved -> new SiteState(
                        saved.site,
                        saved.route,
                        saved.target,
                        saved.attachments.stream().map(this::attachment).toList()))
                .toList();
    }

    private Attachment attachment(SavedAttachment saved) {
        if (saved.what < 0 || saved.what >= descriptions.size() || saved.origin < 0 || saved.origin >= origins.size()) {
            throw new DamagedException("a saved attachment refers to nothing");
        }
        Origin origin = origins.get(saved.origin);
        Moment at = new Moment(
                origin.at().bootId(), saved.monoNs, saved.wallNs, origin.at().dated());
        return new Attachment(saved.id, descriptions.get(saved.what), origin.movedTo(at), saved.twins);
    }

    /** Every process that it names. */
    Stream<Actor> actors() {
        Stream<Origin> all = Stream.of(
                        origins.stream(),
                        rest.trampolines.stream()
                                .flatMap(trampoline -> Stream.of(trampoline.origin(), trampoline.registered())),
                        rest.programs.stream().map(ProgramLoads.Load::origin),
                        Stream.ofNullable(rest.modules)
                                .flatMap(List::stream)
                                .flatMap(load -> Stream.ofNullable(load.origin())))
                .flatMap(Function.identity());
        return Stream.concat(
                all.flatMap(origin -> Stream.ofNullable(origin.by())),
                descriptions.stream().flatMap(what -> what.custody().holders().stream()));
    }

    /** The pids of those that it does not know to have exited. */
    List<Integer> livePids() {
        Exits exits = new Exits(true);
        rest.exits.forEach(exits::add);
        return actors().filter(actor -> !exits.goneBy(actor, Long.MAX_VALUE))
                .map(Actor::pid)
                .distinct()
                .sorted()
                .toList();
    }
}
