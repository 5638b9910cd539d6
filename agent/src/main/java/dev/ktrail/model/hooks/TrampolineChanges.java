package dev.ktrail.model.hooks;

import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.fact.DynamicCode;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.TextPoke;
import java.util.ArrayList;
import java.util.List;

/** Follows the records and facts about trampolines through to the sites that use them. */
final class TrampolineChanges {
    private final Parts parts;
    private final Trampolines trampolines;
    private final SitePokes sitePokes;

    TrampolineChanges(Parts parts, SitePokes sitePokes) {
        this.parts = parts;
        this.trampolines = parts.trampolines();
        this.sitePokes = sitePokes;
    }

    void ksymbol(Ksymbol symbol, Actor thread, Origin origin) {
        LiveTrampoline known = trampolines.at(symbol.address());
        if (symbol.unregister()) {
            if (known != null) {
                free(known, origin);
            }
            return;
        }
        if (known != null) {
            // Its release was missed, or it came to be while kallsyms was being read.
            trampolines.forget(known);
        }
        boolean replaces = trampolines.bpfNamed(symbol.name()) != null;
        LiveTrampoline trampoline = trampolines.create(symbol.address(), symbol.name(), origin);
        trampoline.length = symbol.length();
        String program = trampoline.isBpf() && !replaces ? parts.programs().latestOf(thread.pid()) : null;
        if (program != null) {
            trampoline.callback.learnPrograms(List.of(program), true);
        }
        sitePokes.registering(trampoline, thread.tid(), origin);
    }

    void body(TextPoke poke) {
        LiveTrampoline trampoline = trampolines.at(poke.address());
        long callback = trampoline == null ? 0 : trampolines.read(trampoline, poke.newBytes());
        if (trampoline != null && callback != 0) {
            trampolines.retarget(trampoline, callback);
        }
    }

    void retarget(long address, long callback, Actor thread, Origin origin) {
        LiveTrampoline trampoline = trampolines.around(address);
        if (trampoline != null && callback != 0 && (trampoline.stub == null || trampoline.stub.callSite() == address)) {
            sitePokes.registering(trampoline, thread.tid(), origin);
            redirect(trampoline, callback, origin);
        }
    }

    void listed(DynamicSymbols symbols, Origin origin) {
        for (DynamicSymbols.Region region : symbols.regions()) {
            if (BpfPrograms.isProgram(region.name())) {
                parts.programs().listed(region.name());
            }
        }
        // The listing itself is stale where a record came during its read.
        trampolines.listed(parts.kernel().dynamic(), symbols.listsBpf(), origin).forEach(gone -> free(gone, origin));
    }

    void code(DynamicCode code, Origin origin) {
        ByteRuns.forEach(code.runs(), (address, bytes) -> {
            LiveTrampoline trampoline = trampolines.at(address);
            // Pokes since the read began know better, and the address may even be another trampoline's by now.
            if (trampoline != null
                    && (trampoline.registered.thread() == null
                            || trampoline.registered.at().monoNs() < code.read().fromNs())) {
                long callback = trampolines.read(trampoline, bytes);
                if (callback != 0) {
                    redirect(trampoline, callback, origin);
                }
            }
        });
    }

    private void redirect(LiveTrampoline trampoline, long callback, Origin origin) {
        boolean wasKnown = trampoline.callback.address != 0;
        if (!trampolines.retarget(trampoline, callback) || trampoline.sites + trampoline.sharedSites == 0) {
            return;
        }
        for (Site site : parts.sites().all()) {
            if (site.state.uses().stream().anyMatch(use -> use.trampoline == trampoline)) {
                List<Use> uses = new ArrayList<>(site.state.uses());
                uses.replaceAll(use -> use.trampoline == trampoline ? use.movedTo(trampoline) : use);
                if (wasKnown) {
                    parts.sites().change(site, site.state.with(uses), origin);
                } else {
                    parts.sites().assume(site, site.state.with(uses));
                }
            }
        }
    }

    /** An ops leaves a site that keeps two other users with no poke there, but its trampoline goes with it. */
    private void free(LiveTrampoline trampoline, Origin origin) {
        if (trampoline.sharedSites > 0 && !trampoline.isBpf()) {
            for (Site site : parts.sites().all()) {
                List<Use> uses = new ArrayList<>(site.state.uses());
                if (site.state.route().isShared() && uses.removeIf(use -> use.trampoline == trampoline)) {
                    site.pokedNs = origin.at().monoNs();
                    parts.sites().change(site, site.state.with(uses), origin);
                }
            }
        }
        trampolines.free(trampoline, origin);
    }
}
