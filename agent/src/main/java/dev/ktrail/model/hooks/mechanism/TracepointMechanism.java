package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.decode.Location;
import dev.ktrail.format.fact.HookTables;
import dev.ktrail.model.hooks.evidence.BpfLinks;
import dev.ktrail.model.hooks.evidence.Reading;
import dev.ktrail.model.hooks.state.Callback;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Identity;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Route;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.hooks.state.SiteState;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * BPF programs and modules' probes on tracepoints, and BPF programs on user code. Neither has a site that is patched for
 * it, so only readings show them. The kernel's own probes, through which tracefs and perf get events, are no hooks.
 */
final class TracepointMechanism {
    private static final List<String> GENERATED = List.of("trace_event_raw_event_", "perf_trace_", "__bpf_trace_");

    private record Placed(Identity identity, @Nullable Long offset) {
        Placed(Description what, Site site) {
            this(what.identity(), site.offset());
        }
    }

    private final Naming naming;

    private final Collection<SiteState> known;

    /** @param known a view of the sites in use */
    TracepointMechanism(Naming naming, Collection<SiteState> known) {
        this.known = known;
        this.naming = naming;
    }

    void list(Reading reading, ListedSites listing) {
        HookTables tables = reading.tables();
        if (tables == null) {
            reading.links().all().forEach(link -> list(link, reading.links(), listing));
            return;
        }
        for (HookTables.Tracepoint tracepoint : tables.tracepoints()) {
            Description probe = naming.describe(Mechanism.TRACEPOINT, tracepoint.probe(), reading.links());
            Location location = naming.resolve(tracepoint.address());
            String module = location == null ? null : location.module();
            if (probe.program() != null || !isMachinery(probe.callback(), module)) {
                listing.at(Site.tracepoint(tracepoint.name(), module), Route.TRACEPOINT)
                        .attachments
                        .add(probe);
            }
        }
        Map<Placed, Site> placed = tables.uprobes().isEmpty() ? Map.of() : placed();
        for (HookTables.Uprobe uprobe : tables.uprobes()) {
            Description program = naming.describe(Mechanism.UPROBE, uprobe.probe(), reading.links());
            Site site = Site.uprobe(uprobe.file(), uprobe.offset());
            listing.at(placed.getOrDefault(new Placed(program, site), site), Route.UPROBE)
                    .attachments
                    .add(program);
        }
    }

    /** A file can be renamed under its uprobes, which keep the path that they were found with. */
    private Map<Placed, Site> placed() {
        Map<Placed, Site> placed = new HashMap<>();
        for (SiteState state : known) {
            if (state.site().kind() == Site.Kind.UPROBE) {
                state.attachments().forEach(one -> placed.put(new Placed(one.what(), state.site()), state.site()));
            }
        }
        return placed;
    }

    /** A module that defines a tracepoint also holds the probes that are generated for it. */
    private static boolean isMachinery(Callback callback, @Nullable String definer) {
        String name = callback.name();
        return Callback.KERNEL.equals(callback.owner())
                || (name != null
                        && Objects.equals(callback.owner(), definer)
                        && GENERATED.stream().anyMatch(name::startsWith));
    }

    private static void list(BpfLinks.Link link, BpfLinks links, ListedSites listing) {
        String type = link.field("event_type").isEmpty() ? link.field("link_type") : link.field("event_type");
        Site site = switch (type) {
            case "tracepoint", "raw_tracepoint" ->
                Site.tracepoint(link.field(link.id() == null ? "name" : "tp_name"), null);
            case "uprobe", "uretprobe" -> Site.uprobe(link.field("name"), link.number("offset"));
            case "uprobe_multi", "uretprobe_multi" -> Site.uprobe(link.field("path"), null);
            default -> null;
        };
        if (site == null || site.key().name().isEmpty()) {
            return;
        }
        Mechanism mechanism = site.kind() == Site.Kind.UPROBE ? Mechanism.UPROBE : Mechanism.TRACEPOINT;
        ListedSites.Entry entry = listing.at(site, mechanism == Mechanism.UPROBE ? Route.UPROBE : Route.TRACEPOINT);
        // Links come first. The perf descriptor beneath one shows the same program again.
        if (link.id() != null
                || entry.attachments.stream().noneMatch(other -> link.program().equals(other.program()))) {
            entry.attachments.add(
                    Naming.running(Description.of(mechanism, Identity.of(mechanism), Callback.UNKNOWN), link, links));
        }
    }
}
