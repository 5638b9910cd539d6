package dev.ktrail.model.hooks.evidence;

import dev.ktrail.format.fact.HookHolders;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.HookTables;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Exits;
import dev.ktrail.model.hooks.state.Program;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The BPF links and perf descriptors of one reading, with who holds and pins each. */
public final class BpfLinks {
    /**
     * What a link's fdinfo says.
     *
     * @param id null for the program of a perf descriptor
     * @param function what the link's BTF id names, if that was looked up
     */
    public record Link(
            @Nullable Long id,
            Program program,
            Map<String, String> fields,
            @Nullable String function,
            List<Actor> holders) {
        public String field(String name) {
            return fields.getOrDefault(name, "");
        }

        /** Decimal, or hex after 0x. */
        public @Nullable Long number(String name) {
            return BpfLinks.number(fields, name);
        }
    }

    private static final Description.Custody UNHELD = new Description.Custody(List.of(), List.of());
    private static final Pattern NUMBER = Pattern.compile("0|[1-9]\\d{0,17}|0x\\p{XDigit}{1,15}");

    private final Map<Object, Link> links = new LinkedHashMap<>();
    private final Map<Long, List<HookHolders.PerfDescriptor>> events = new HashMap<>();
    private final Map<Long, List<String>> pins = new HashMap<>();
    private final boolean knowsPins;
    private final Exits exits;

    /** @param holders null in a recording of the first release, whose inventories hold the tracing links themselves */
    public BpfLinks(
            HookInventory reading,
            @Nullable HookHolders holders,
            KernelNames kernel,
            ProgramLoads programs,
            Exits exits) {
        this.exits = exits;
        List<HookInventory.BpfLink> listed = holders == null ? reading.bpfLinks() : holders.links();
        Map<String, String> symbols = listed.isEmpty() ? Map.of() : kernel.programsByTag();
        listed.forEach(link -> add(link, symbols, programs));
        List<HookHolders.Pin> pinned = holders == null ? null : holders.pins();
        knowsPins = pinned != null;
        if (pinned != null) {
            pinned.forEach(pin ->
                    pins.computeIfAbsent(pin.link(), _ -> new ArrayList<>()).add(pin.path()));
        }
        if (holders != null) {
            holders.events()
                    .forEach(open -> events.computeIfAbsent(open.event(), _ -> new ArrayList<>())
                            .add(open));
        }
    }

    private void add(HookInventory.BpfLink listed, Map<String, String> symbols, ProgramLoads programs) {
        Map<String, String> fields = new HashMap<>();
        listed.fdinfo()
                .lines()
                .map(line -> line.split(":\t", 2))
                .filter(parts -> parts.length == 2)
                .forEach(parts -> fields.putIfAbsent(parts[0], parts[1]));
        Long id = number(fields, "link_id");
        Long programId = number(fields, "prog_id");
        ProgramLoads.Load load = programs.get(programId);
        String tag = fields.getOrDefault("prog_tag", "");
        String symbol = load != null && load.symbol() != null
                ? load.symbol()
                : tag.isEmpty() ? null : symbols.getOrDefault(tag, Program.symbolOf(tag));
        Link link = links.computeIfAbsent(
                id != null ? id : listed.fdinfo(),
                _ -> new Link(id, new Program(programId, symbol, false), fields, listed.target(), new ArrayList<>()));
        ProcessIdentity holder = listed.holder();
        if (holder != null && !link.holders().contains(actor(holder))) {
            link.holders().add(actor(holder));
        }
    }

    public Collection<Link> all() {
        return links.values();
    }

    public Description.Custody custody(Link link) {
        return new Description.Custody(List.copyOf(link.holders()), pinsOf(link.id()));
    }

    /** Of a link or, with none, of the perf descriptors that serve an event and run that program or none. */
    public Description.Custody custody(long event, HookTables.@Nullable Program program) {
        Long id = program == null ? null : program.link();
        if (id != null) {
            Link link = links.get(id);
            return new Description.Custody(link == null ? List.of() : List.copyOf(link.holders()), pinsOf(id));
        }
        if (!events.containsKey(event)) {
            return UNHELD;
        }
        return new Description.Custody(
                descriptors(event, program)
                        .map(open -> actor(open.holder()))
                        .distinct()
                        .toList(),
                List.of());
    }

    /** The id of the one perf event that has an event open. */
    public @Nullable Long soleEventId(long event, HookTables.@Nullable Program program) {
        if (!events.containsKey(event)) {
            return null;
        }
        List<Long> ids = descriptors(event, program)
                .map(HookHolders.PerfDescriptor::id)
                .distinct()
                .toList();
        return ids.size() == 1 ? ids.getFirst() : null;
    }

    private Stream<HookHolders.PerfDescriptor> descriptors(long event, HookTables.@Nullable Program program) {
        Long id = program == null ? null : program.id();
        return events.getOrDefault(event, List.of()).stream().filter(open -> Objects.equals(open.program(), id));
    }

    private @Nullable List<String> pinsOf(@Nullable Long id) {
        return id == null ? List.of() : knowsPins ? List.copyOf(pins.getOrDefault(id, List.of())) : null;
    }

    private Actor actor(ProcessIdentity holder) {
        return exits.actor(holder.pid(), holder.tid(), holder);
    }

    private static @Nullable Long number(Map<String, String> fields, String name) {
        String text = fields.getOrDefault(name, "");
        return NUMBER.matcher(text).matches() ? Long.decode(text) : null;
    }
}
