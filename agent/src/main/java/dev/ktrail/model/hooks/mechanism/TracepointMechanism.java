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
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * BPF programs and modules' probes on tracepoints, and BPF programs on user code. Neither has a site that is patched for
 * it, so only readings show them. The kernel's own probes, through which tracefs and perf get events, are no hooks.
 */
final class TracepointMechanism {
    private static final List<String> GENERATED = List.of("trace_event_raw_event_", "perf_trace_", "__bpf_trace_");

    private final Naming naming;

    TracepointMechanism(Naming naming) {
        this.naming = naming;
    }

    void list(Reading reading, Listing listing) {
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
        for (HookTables.Uprobe uprobe : tables.uprobes()) {
            listing.at(Site.uprobe(uprobe.file(), uprobe.offset()), Route.UPROBE)
                    .attachments
                    .add(naming.describe(Mechanism.UPROBE, uprobe.probe(), reading.links()));
        }
    }

    /** A module that defines a tracepoint also holds the probes that are generated for it. */
    private static boolean isMachinery(Callback callback, @Nullable String definer) {
        String name = callback.name();
        return Callback.KERNEL.equals(callback.owner())
                || (name != null
                        && Objects.equals(callback.owner(), definer)
                        && GENERATED.stream().anyMatch(name::startsWith));
    }

    private static void list(BpfLinks.Link link, BpfLinks links, Listing listing) {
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
        Listing.Entry entry = listing.at(site, mechanism == Mechanism.UPROBE ? Route.UPROBE : Route.TRACEPOINT);
        // Links come first. The perf descriptor beneath one shows the same program again.
        if (link.id() != null
                || entry.attachments.stream().noneMatch(known -> link.program().equals(known.program()))) {
            entry.attachments.add(
                    Naming.running(Description.of(mechanism, Identity.of(mechanism), Callback.UNKNOWN), link, links));
        }
    }
}
