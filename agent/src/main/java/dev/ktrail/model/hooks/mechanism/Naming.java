package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.decode.Location;
import dev.ktrail.format.fact.HookTables;
import dev.ktrail.model.hooks.evidence.BpfLinks;
import dev.ktrail.model.hooks.evidence.KernelNames;
import dev.ktrail.model.hooks.evidence.KprobeList;
import dev.ktrail.model.hooks.state.Callback;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Identity;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Program;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.hooks.state.TrampolineCode;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Turns the addresses and names in a reading into sites and descriptions. */
final class Naming {
    private final KernelNames kernel;
    private final Predicate<Site.Key> hooked;

    /** @param hooked whether a site is known to be in use */
    Naming(KernelNames kernel, Predicate<Site.Key> hooked) {
        this.kernel = kernel;
        this.hooked = hooked;
    }

    @Nullable
    Location resolve(long address) {
        return kernel.resolve(address);
    }

    /** 0 if this kernel's function graph has a trampoline like any other, or addresses are hidden. */
    long graphCaller() {
        return kernel.addressesOf(new Location(TrampolineCode.GRAPH_CALLER, 0, null)).stream()
                .findFirst()
                .orElse(0L);
    }

    Site site(Site.Kind kind, long address) {
        return Site.at(kind, address, kernel.resolve(address), true);
    }

    /**
     * The ftrace site of a function. Names repeat and the list has no addresses, so the likeliest of those that are not
     * yet taken has to do.
     */
    Site callSite(Location function, Predicate<Site.Key> taken) {
        Site best = null;
        int bestScore = -1;
        List<Long> addresses = kernel.addressesOf(function);
        for (long address : addresses) {
            int offset = kernel.siteOffset(address);
            int known = Math.max(0, offset);
            Site site = Site.at(
                    Site.Kind.CALL,
                    address + known,
                    new Location(function.symbol(), known, function.module()),
                    offset >= 0);
            int score = addresses.size() == 1 || taken.test(site.key())
                    ? 0
                    : hooked.test(site.key()) ? 3 : kernel.branchesAtEntry(address) ? 2 : 1;
            if (score > bestScore) {
                best = site;
                bestScore = score;
            }
        }
        for (int nth = 0; best == null; nth++) {
            Site site = Site.named(Site.Kind.CALL, function, nth);
            best = taken.test(site.key()) ? null : site;
        }
        return best;
    }

    /** The site of a line of the kprobe list, whose address the kernel may hide. */
    Site kprobeSite(KprobeList.Entry kprobe) {
        Site.Kind kind = kprobe.onFtrace() ? Site.Kind.CALL : Site.Kind.BREAKPOINT;
        Location location = kprobe.location();
        List<Long> addresses = location == null ? List.of() : kernel.addressesOf(location);
        if (location == null || (kprobe.address() < 0 && (!addresses.isEmpty() || !kprobe.onFtrace()))) {
            return Site.at(kind, kprobe.address(), location, true);
        }
        if (!addresses.isEmpty()) {
            return Site.at(kind, addresses.getFirst() + location.offset(), location, true);
        }
        return Site.named(
                kind, kprobe.onFtrace() ? new Location(location.symbol(), 0, location.module()) : location, 0);
    }

    /** An entry of the kernel's tables, with its program and holders. */
    Description describe(Mechanism mechanism, HookTables.Probe probe, BpfLinks links) {
        Callback callback = Callback.at(kernel.resolve(probe.callback()));
        // An ftrace_ops can be given another callback, but not another module's.
        long content = Identity.hash(
                probe.name(),
                probe.event(),
                mechanism == Mechanism.FTRACE ? callback.inModule() ? callback.owner() : "" : probe.callback());
        Identity identity = Identity.of(mechanism)
                .with(Identity.Kind.OBJECT, probe.object())
                .with(Identity.Kind.CONTENT, content);
        if (probe.stamp() == 0) {
            identity = identity.with(Identity.Kind.PERF_EVENT, links.soleEventId(probe.event(), probe.program()));
        } else if (probe.event() != 0) {
            identity = identity.with(Identity.Kind.ENABLING, probe.stamp());
        }
        Description bare = Description.of(mechanism, identity, callback).named(probe.name(), probe.stamp());
        HookTables.Program program = probe.program();
        return (program == null ? bare : running(bare, program)).with(links.custody(probe.event(), program));
    }

    static Description running(Description bare, HookTables.Program program) {
        return bare.with(bare.identity()
                        .with(Identity.Kind.LINK, program.link())
                        .with(Identity.Kind.PROGRAM_CODE, program.code()))
                .running(new Program(program.id(), program.symbol().isEmpty() ? null : program.symbol(), false));
    }

    /** The same from a link's fdinfo. */
    static Description running(Description bare, BpfLinks.Link link, BpfLinks links) {
        return bare.with(bare.identity().with(Identity.Kind.LINK, link.id()))
                .running(link.program())
                .with(links.custody(link));
    }
}
