package dev.ktrail.model.hooks.evidence;

import dev.ktrail.decode.Location;
import dev.ktrail.format.perf.TextPoke;
import dev.ktrail.model.hooks.evidence.Instructions.Shape;
import dev.ktrail.model.hooks.evidence.Poke.Side;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.Program;
import dev.ktrail.model.hooks.state.Route;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.hooks.state.TrampolineCode;
import java.util.List;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Tells what a poke is from its instructions, where it lands and where it branches. */
public final class PokeClassifier {
    private static final int BRANCH_BYTES = 5;
    private static final String STRUCT_OPS_PREFIX = "bpf__";

    /** Where ftrace patches its own stubs. */
    private static final List<String> STUB_LABELS = List.of("ftrace_call", "ftrace_regs_call", "ftrace_graph_call");

    private static final Side NO_CODE = new Side(Shape.OTHER, 0, null, null, Route.NONE);

    private record Verdict(PokeKind kind, Site.@Nullable Kind site) {}

    private final KernelNames kernel;
    private final Trampolines trampolines;
    private final LongPredicate hooked;

    /** @param hooked whether the call site at an address is known to be in use */
    public PokeClassifier(KernelNames kernel, Trampolines trampolines, LongPredicate hooked) {
        this.kernel = kernel;
        this.trampolines = trampolines;
        this.hooked = hooked;
    }

    public Poke classify(TextPoke poke, Origin origin) {
        Location location = kernel.resolve(poke.address());
        boolean hasCode = poke.oldBytes().length > 0 && poke.newBytes().length > 0;
        Side before = hasCode ? side(poke.address(), poke.oldBytes()) : NO_CODE;
        Side after = hasCode ? side(poke.address(), poke.newBytes()) : NO_CODE;
        Verdict verdict =
                hasCode ? verdict(poke, location, before, after) : new Verdict(bodyKind(poke, location), null);
        return new Poke(
                origin,
                verdict.kind,
                poke.address(),
                location,
                poke.oldBytes(),
                poke.newBytes(),
                before,
                after,
                verdict.site);
    }

    /** The same poke, once a reading has named the callback behind its trampoline's guard. */
    public Poke reconsider(Poke poke) {
        return poke.site() == Site.Kind.CALL ? poke.as(siteKind(poke.before(), poke.after())) : poke;
    }

    /** Only ftrace and kprobes report code that appears or goes. */
    private PokeKind bodyKind(TextPoke poke, @Nullable Location location) {
        if (trampolines.around(poke.address()) != null) {
            return PokeKind.TRAMPOLINE_BODY;
        }
        return location == null || startsWith(location, "kprobe_") ? PokeKind.KPROBE_SLOT : PokeKind.UNCLASSIFIED;
    }

    private Verdict verdict(TextPoke poke, @Nullable Location location, Side before, Side after) {
        if (poke.oldBytes().length != poke.newBytes().length) {
            return new Verdict(PokeKind.UNCLASSIFIED, null);
        }
        if (before.shape() == Shape.INT3 || after.shape() == Shape.INT3) {
            PokeKind kind = breakpoint(poke, before, after);
            return new Verdict(kind, kind == PokeKind.UNCLASSIFIED ? null : Site.Kind.BREAKPOINT);
        }
        if (trampolines.around(poke.address()) != null || isSharedCaller(poke.address(), location)) {
            return new Verdict(PokeKind.TRAMPOLINE_RETARGET, null);
        }
        boolean branch = poke.newBytes().length == BRANCH_BYTES && isNopOrBranch(before) && isNopOrBranch(after);
        if (branch && isBpfTrampoline(location)) {
            // Tasks may still be in a trampoline that is retired, so it is made to jump over its programs.
            return new Verdict(PokeKind.BPF_TRAMPOLINE, null);
        }
        if (branch && isAtEntry(location) && isProgram(location)) {
            // A program that replaces this function is jumped to, as in a tail call.
            boolean replaces = isProgram(before.location()) || isProgram(after.location());
            return new Verdict(replaces ? PokeKind.BPF_TAIL_CALL : PokeKind.BPF_TRAMPOLINE, Site.Kind.PROGRAM);
        }
        if (branch && !startsWith(location, "__SCT__") && isCallSite(poke.address(), location, before, after)) {
            return new Verdict(siteKind(before, after), Site.Kind.CALL);
        }
        return new Verdict(switchKind(location, before, after), null);
    }

    private Side side(long address, byte[] bytes) {
        Instructions.Patch patch = kernel.instructions().patch(address, bytes);
        if (patch.target() == 0) {
            return new Side(patch.shape(), 0, null, null, Route.NONE);
        }
        Location target = kernel.resolve(patch.target());
        TrampolineCode trampoline = trampolines.at(patch.target());
        Route route = switch (target == null ? null : target.symbol()) {
            case "ftrace_caller" -> Route.SHARED;
            case "ftrace_regs_caller" -> Route.SHARED_REGS;
            case TrampolineCode.GRAPH_CALLER -> Route.TRAMPOLINE;
            case null, default -> trampoline == null || trampoline.isBpf() ? Route.DIRECT : Route.TRAMPOLINE;
        };
        return new Side(patch.shape(), patch.target(), target, trampoline, route);
    }

    private static PokeKind breakpoint(TextPoke poke, Side before, Side after) {
        if (poke.newBytes().length == 1) {
            return before.shape() == after.shape() ? PokeKind.UNCLASSIFIED : PokeKind.KPROBE_INT3;
        }
        boolean jumps = before.shape() == Shape.JUMP || after.shape() == Shape.JUMP;
        return jumps && poke.newBytes().length == BRANCH_BYTES ? PokeKind.KPROBE_OPTIMISED : PokeKind.UNCLASSIFIED;
    }

    private boolean isCallSite(long address, @Nullable Location location, Side before, Side after) {
        if (leadsToFtrace(before) || leadsToFtrace(after)) {
            return true;
        }
        // A module can have a site call its own code, and a trampoline's announcement can be lost. A static call looks
        // the same, but cannot stand where the compiler puts ftrace's call.
        if (!isAtEntry(location)) {
            return false;
        }
        boolean calls = before.shape() == Shape.CALL || after.shape() == Shape.CALL;
        boolean toggles = before.shape() == Shape.NOP || after.shape() == Shape.NOP;
        return calls
                && (hooked.test(address) || (toggles && isOutsideImage(before.shape() == Shape.CALL ? before : after)));
    }

    private static boolean leadsToFtrace(Side side) {
        return side.trampoline() != null
                || side.route() == Route.TRAMPOLINE
                || side.route().isShared();
    }

    private static boolean isAtEntry(@Nullable Location location) {
        return location != null
                && location.symbol() != null
                && (location.offset() == 0 || location.offset() == Site.ENTRY_BYTES);
    }

    private static boolean isOutsideImage(Side side) {
        Location target = side.location();
        return target == null || target.module() != null || startsWith(target, TrampolineCode.FTRACE_NAME);
    }

    private static boolean isNopOrBranch(Side side) {
        return side.shape() == Shape.NOP || side.shape() == Shape.CALL || side.shape() == Shape.JUMP;
    }

    private PokeKind siteKind(Side before, Side after) {
        TrampolineCode trampoline = (after.shape() == Shape.NOP ? before : after).trampoline();
        return switch (trampoline == null || before.route().isShared()
                ? Mechanism.FTRACE
                : trampolines.bestKnown(trampoline).mechanism()) {
            case KPROBE -> PokeKind.KPROBE_FTRACE;
            case BPF -> PokeKind.BPF_TRAMPOLINE;
            case LIVEPATCH -> PokeKind.LIVEPATCH;
            default -> PokeKind.FTRACE_SITE;
        };
    }

    private PokeKind switchKind(@Nullable Location location, Side before, Side after) {
        if (before.shape() == Shape.OTHER || after.shape() == Shape.OTHER) {
            return PokeKind.UNCLASSIFIED;
        }
        if (isProgram(location)) {
            return PokeKind.BPF_TAIL_CALL;
        }
        boolean toggles = (before.shape() == Shape.NOP && (after.shape() == Shape.JUMP || after.shape() == Shape.NOP))
                || (before.shape() == Shape.JUMP && after.shape() == Shape.NOP);
        if (toggles && !isStaticCallStub(location)) {
            return PokeKind.JUMP_LABEL;
        }
        // With no name for the place, a call may as well be an ftrace site.
        return location == null && !kernel.hasAddresses() ? PokeKind.UNCLASSIFIED : PokeKind.STATIC_CALL;
    }

    /** Before XDP's dispatcher was a static call, BPF patched a jump over its function's ftrace site, to the same end. */
    private static boolean isStaticCallStub(@Nullable Location location) {
        return startsWith(location, "__SCT__") || startsWith(location, "bpf_dispatcher_");
    }

    /** By address, since a label may share it with the function that it is in. */
    private boolean isSharedCaller(long address, @Nullable Location location) {
        return startsWith(location, "ftrace_")
                && STUB_LABELS.stream()
                        .anyMatch(label ->
                                kernel.addressesOf(new Location(label, 0, null)).contains(address));
    }

    private static boolean isBpfTrampoline(@Nullable Location location) {
        return location != null
                && (TrampolineCode.isBpfName(location.symbol()) || startsWith(location, STRUCT_OPS_PREFIX));
    }

    private static boolean isProgram(@Nullable Location location) {
        return location != null && Program.isSymbol(location.symbol());
    }

    private static boolean startsWith(@Nullable Location location, String prefix) {
        return location != null
                && location.symbol() != null
                && location.symbol().startsWith(prefix);
    }
}
