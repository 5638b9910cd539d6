package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.decode.Location;
import dev.ktrail.format.fact.HookTables;
import dev.ktrail.model.hooks.evidence.BpfLinks;
import dev.ktrail.model.hooks.evidence.ProgramLoads;
import dev.ktrail.model.hooks.evidence.Reading;
import dev.ktrail.model.hooks.evidence.Trampolines;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Callback;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Identity;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.Program;
import dev.ktrail.model.hooks.state.Route;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.hooks.state.TrampolineCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** BPF programs behind a trampoline, or in place of another's function. An attachment is a link, or a program, at a site. */
final class BpfMechanism {
    private static final Description SOME_PROGRAM = Description.of(
            Mechanism.BPF, Identity.of(Mechanism.BPF).with(Identity.Kind.REGISTERS, true), Callback.inKernel(null));

    /** In a trampoline's key, it says that the target is the kernel's and no BPF program's. */
    private static final long KERNEL_TARGET = 0x8000_0000L;

    private final Naming naming;
    private final Trampolines trampolines;
    private final ProgramLoads programs;

    BpfMechanism(Naming naming, Trampolines trampolines, ProgramLoads programs) {
        this.naming = naming;
        this.trampolines = trampolines;
        this.programs = programs;
    }

    /** Some program of a trampoline. */
    static Description behind(long trampoline) {
        return SOME_PROGRAM.through(trampoline);
    }

    /** A trampoline's record has no bytes, but a process that has loaded only one program is attaching that. */
    Description guess(TrampolineCode trampoline, @Nullable Origin attaching) {
        Actor thread = attaching == null ? null : attaching.thread();
        ProgramLoads.Load load = thread == null ? null : programs.onlyOneOf(thread);
        Description some = behind(trampoline.address());
        return load == null ? some : some.running(new Program(load.id(), load.symbol(), true));
    }

    /** The program for which a site got its first trampoline. */
    Description firstProgram(TrampolineCode trampoline, Description guess) {
        TrampolineCode.Call call =
                trampoline.calls().size() == 1 ? trampoline.calls().getFirst() : null;
        if (call == null || call.code() == 0) {
            return guess;
        }
        Description found = called(call).through(trampoline.address());
        Program guessed = guess.program();
        // It may have been unloaded since.
        return guessed != null
                        && call.symbol().equals(guessed.symbol())
                        && found.identity().get(Identity.Kind.PROGRAM) == null
                ? found.running(new Program(guessed.id(), call.symbol(), false))
                : found;
    }

    /** The program that a function of another one jumps to. */
    Description replacement(long code, String symbol) {
        return called(new TrampolineCode.Call(symbol, code));
    }

    private Description called(TrampolineCode.Call call) {
        return SOME_PROGRAM
                .with(SOME_PROGRAM.identity().with(Identity.Kind.PROGRAM_CODE, call.code()))
                .running(programs.at(call.code(), call.symbol()));
    }

    /** Lists those that ftrace does not carry, and returns those that it does. */
    ListedSites.Riders list(Reading reading, ListedSites listing) {
        HookTables tables = reading.tables();
        if (tables != null) {
            return fromTables(tables, reading.links(), listing);
        }
        Map<String, List<BpfLinks.Link>> byTrampoline = new HashMap<>();
        for (BpfLinks.Link link : reading.links().all()) {
            Long object = link.number("target_obj_id");
            Long type = link.number("target_btf_id");
            if (link.field("link_type").equals("tracing")) {
                String name = object == null || type == null
                        ? ""
                        : TrampolineCode.BPF_PREFIX + (object << Integer.SIZE | KERNEL_TARGET | type);
                byTrampoline.computeIfAbsent(name, _ -> new ArrayList<>()).add(link);
            }
            if (link.function() != null && reading.functions() == null) {
                Site site = naming.callSite(new Location(link.function(), 0, null), _ -> false);
                listing.at(site, Route.DIRECT).attachments.add(Naming.running(SOME_PROGRAM, link, reading.links()));
            }
        }
        return (_, trampoline) -> trampoline == null
                ? List.of()
                : fromLinks(
                        trampoline,
                        byTrampoline.getOrDefault(TrampolineCode.family(trampoline.name()), List.of()),
                        byTrampoline.getOrDefault("", List.of()),
                        reading.links());
    }

    private ListedSites.Riders fromTables(HookTables tables, BpfLinks links, ListedSites listing) {
        Set<Site.Key> direct = tables.direct().stream()
                .map(call -> Site.at(Site.Kind.CALL, call.site(), null, true).key())
                .collect(Collectors.toSet());
        Map<Site.Key, List<Description>> onFtrace = new HashMap<>();
        for (HookTables.TracingLink link : tables.tracingLinks()) {
            Description program = Naming.running(SOME_PROGRAM, link.program()).with(links.custody(0, link.program()));
            for (long function : link.functions()) {
                Location location = naming.resolve(function);
                Site site = Site.at(Site.Kind.CALL, function, location, false);
                if (direct.contains(site.key())) {
                    onFtrace.computeIfAbsent(site.key(), _ -> new ArrayList<>(1))
                            .add(program);
                } else {
                    boolean inProgram = location == null || Program.isSymbol(location.symbol());
                    listing.at(inProgram ? Site.at(Site.Kind.PROGRAM, function, location, false) : site, Route.DIRECT)
                            .attachments
                            .add(program);
                }
            }
        }
        return (site, _) -> onFtrace.getOrDefault(site.key(), List.of());
    }

    /**
     * The trampoline's calls say which programs run, and links say who holds them.
     *
     * @param own the links that name this trampoline's target
     * @param untargeted those that name none, as on Linux 6.1
     */
    private List<Description> fromLinks(
            TrampolineCode trampoline, List<BpfLinks.Link> own, List<BpfLinks.Link> untargeted, BpfLinks links) {
        List<Description> found = new ArrayList<>();
        List<BpfLinks.Link> unclaimed = new ArrayList<>(own);
        // The newest program is called first.
        for (TrampolineCode.Call call : trampoline.calls().reversed()) {
            if (call.code() == 0) {
                continue;
            }
            Description program = called(call);
            List<BpfLinks.Link> fitting = (own.isEmpty() ? untargeted : unclaimed)
                    .stream().filter(link -> runs(link, program)).toList();
            if (fitting.size() == 1) {
                unclaimed.remove(fitting.getFirst());
                Description linked = Naming.running(program, fitting.getFirst(), links);
                found.add(
                        linked.running(new Program(fitting.getFirst().program().id(), call.symbol(), false)));
            } else if (fitting.isEmpty() || own.isEmpty()) {
                found.add(program);
            }
        }
        unclaimed.forEach(link -> found.add(Naming.running(SOME_PROGRAM, link, links)));
        trampolines.runs(
                trampoline,
                own.stream()
                        .map(link -> link.program().symbol())
                        .filter(Objects::nonNull)
                        .toList());
        return found;
    }

    private static boolean runs(BpfLinks.Link link, Description called) {
        Program program = Objects.requireNonNull(called.program());
        return program.id() != null
                ? program.id().equals(link.program().id())
                : Program.tagOf(Objects.requireNonNull(program.symbol())).equals(link.field("prog_tag"));
    }
}
