package dev.ktrail.model.hooks;

import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.ProcessIdentity;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the links that processes hold say of BPF hooks: who keeps each alive, and its program where kcore did not. */
final class BpfLinks {
    private record Link(
            String program, String tag, @Nullable Actor holder) {}

    private final Map<String, List<Link>> byFunction = new HashMap<>();

    /** Linux 6.1 does not say what a link is attached to. */
    private final List<Link> untargeted = new ArrayList<>();

    BpfLinks(List<HookInventory.BpfLink> listed, BpfPrograms programs) {
        for (HookInventory.BpfLink link : listed) {
            String tag = field(link.fdinfo(), "prog_tag");
            String id = field(link.fdinfo(), "prog_id");
            if (tag != null
                    && id != null
                    && id.matches("\\d{1,10}")
                    && "tracing".equals(field(link.fdinfo(), "link_type"))) {
                ProcessIdentity holder = link.holder();
                Link parsed = new Link(
                        programs.symbol(Long.parseLong(id), tag),
                        tag,
                        holder == null ? null : Actor.of(holder.pid(), holder.tid(), holder));
                String target = link.target();
                (target == null ? untargeted : byFunction.computeIfAbsent(target, _ -> new ArrayList<>())).add(parsed);
            }
        }
    }

    void explain(Site site) {
        Use use = site.state.first(Mechanism.BPF);
        if (use == null || site.location == null) {
            return;
        }
        if (use.callback == null) {
            use.callback = Callback.inKernel(null);
        }
        List<Link> links = byFunction.getOrDefault(site.location.symbol(), List.of());
        use.callback.learnPrograms(links.stream().map(Link::program).distinct().toList(), false);
        Map<String, Actor> holders = new HashMap<>();
        for (String program : use.callback.programs()) {
            for (Link link : links.isEmpty() ? untargeted : links) {
                if (link.holder != null && BpfPrograms.hasTag(program, link.tag)) {
                    holders.putIfAbsent(program, link.holder);
                }
            }
        }
        use.callback.holders = holders;
    }

    private static @Nullable String field(String fdinfo, String name) {
        return fdinfo.lines()
                .filter(line -> line.startsWith(name + ":"))
                .map(line -> line.substring(name.length() + 1).strip())
                .findFirst()
                .orElse(null);
    }
}
