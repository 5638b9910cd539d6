package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import dev.ktrail.format.perf.TextPoke;
import dev.ktrail.model.hooks.Instructions.Patch;
import dev.ktrail.model.hooks.Instructions.Shape;
import org.jspecify.annotations.Nullable;

/** Tells what a poke is from its instructions, where it lands and where it branches. */
final class PokeClassifier {
    private static final int BRANCH_BYTES = 5;
    private static final Side NO_CODE = new Side(new Patch(Shape.OTHER, 0), null, null);

    /**
     * The code before or after a poke.
     *
     * @param route what it would mean at an ftrace site; null unless it branches to something that ftrace or BPF made
     */
    record Side(
            Patch patch,
            @Nullable Location target,
            @Nullable Route route) {
        Shape shape() {
            return patch.shape();
        }
    }

    /** {@code site} tells a hook's call site, whose sides are routes, from everything else. */
    record Classified(PokeKind kind, boolean site, @Nullable Location location, Side before, Side after) {}

    private final Kernel kernel;
    private final Trampolines trampolines;
    private final Sites sites;

    PokeClassifier(Kernel kernel, Trampolines trampolines, Sites sites) {
        this.kernel = kernel;
        this.trampolines = trampolines;
        this.sites = sites;
    }

    Classified classify(TextPoke poke) {
        Location location = kernel.resolve(poke.address());
        boolean inTrampoline = trampolines.around(poke.address()) != null;
        if (poke.oldBytes().length == 0 || poke.newBytes().length == 0) {
            // Only ftrace and kprobes report code that appears or goes.
            PokeKind kind = inTrampoline ? PokeKind.TRAMPOLINE_BODY : PokeKind.KPROBE_SLOT;
            boolean elsewhere = !inTrampoline && location != null && !startsWith(location, "kprobe_");
            return new Classified(elsewhere ? PokeKind.UNCLASSIFIED : kind, false, location, NO_CODE, NO_CODE);
        }
        Side before = side(poke.address(), poke.oldBytes());
        Side after = side(poke.address(), poke.newBytes());
        if (poke.oldBytes().length != poke.newBytes().length) {
            return new Classified(PokeKind.UNCLASSIFIED, false, location, before, after);
        }
        if (before.shape() == Shape.INT3 || after.shape() == Shape.INT3) {
            return new Classified(breakpoint(poke, before, after), false, location, before, after);
        }
        if (inTrampoline || isSharedCaller(location)) {
            return new Classified(PokeKind.TRAMPOLINE_RETARGET, false, location, before, after);
        }
        if (poke.newBytes().length == BRANCH_BYTES && isSite(poke.address(), location, before, after)) {
            return new Classified(siteKind(before, after), true, location, before, after);
        }
        return new Classified(switchKind(location, before, after), false, location, before, after);
    }

    private Side side(long address, byte[] bytes) {
        Patch patch = kernel.instructions().patch(address, bytes);
        if (patch.target() == 0) {
            return new Side(patch, null, null);
        }
        Location target = kernel.resolve(patch.target());
        LiveTrampoline trampoline = trampolines.at(patch.target());
        if (trampoline != null) {
            return new Side(patch, target, trampoline.isBpf() ? Route.DIRECT : Route.TRAMPOLINE);
        }
        Route route = switch (target == null ? null : target.symbol()) {
            case "ftrace_caller" -> Route.SHARED;
            case "ftrace_regs_caller" -> Route.SHARED_REGS;
            case null, default -> null;
        };
        return new Side(patch, target, route);
    }

    private static PokeKind breakpoint(TextPoke poke, Side before, Side after) {
        if (poke.newBytes().length == 1) {
            return before.shape() == after.shape() ? PokeKind.UNCLASSIFIED : PokeKind.KPROBE_INT3;
        }
        boolean jumps = before.shape() == Shape.JUMP || after.shape() == Shape.JUMP;
        return jumps && poke.newBytes().length == BRANCH_BYTES ? PokeKind.KPROBE_OPTIMISED : PokeKind.UNCLASSIFIED;
    }

    private boolean isSite(long address, @Nullable Location location, Side before, Side after) {
        if (!isNopOrBranch(before) || !isNopOrBranch(after) || startsWith(location, "__SCT__")) {
            return false;
        }
        if (before.route() != null || after.route() != null) {
            return true;
        }
        // A module can have a site call its own code, and a trampoline's announcement can be lost. A static call looks
        // the same, but cannot stand where the compiler puts ftrace's call.
        boolean calls = before.shape() == Shape.CALL || after.shape() == Shape.CALL;
        if (!calls || location == null || location.symbol() == null) {
            return false;
        }
        boolean toggles = before.shape() == Shape.NOP || after.shape() == Shape.NOP;
        boolean atEntry = location.offset() == 0 || location.offset() == Sites.ENTRY_BYTES;
        Site known = sites.at(address);
        return (known != null && known.state.route() == Route.DIRECT)
                || (atEntry && toggles && isOutsideImage(before.shape() == Shape.CALL ? before : after));
    }

    private static boolean isOutsideImage(Side side) {
        Location target = side.target();
        return target == null || target.module() != null || startsWith(target, LiveTrampoline.FTRACE_NAME);
    }

    private static boolean isNopOrBranch(Side side) {
        return side.shape() == Shape.NOP || side.patch().branches();
    }

    private PokeKind siteKind(Side before, Side after) {
        Side telling = after.shape() == Shape.NOP ? before : after;
        LiveTrampoline trampoline = trampolines.at(telling.patch().target());
        boolean shared = before.route() != null && before.route().isShared();
        return switch (trampoline == null || shared ? Mechanism.FTRACE : trampoline.mechanism()) {
            case FTRACE -> PokeKind.FTRACE_SITE;
            case KPROBE -> PokeKind.KPROBE_FTRACE;
            case BPF -> PokeKind.BPF_TRAMPOLINE;
            case LIVEPATCH -> PokeKind.LIVEPATCH;
        };
    }

    private PokeKind switchKind(@Nullable Location location, Side before, Side after) {
        if (before.shape() == Shape.OTHER || after.shape() == Shape.OTHER) {
            return PokeKind.UNCLASSIFIED;
        }
        if (location != null && BpfPrograms.isProgram(location.symbol())) {
            return PokeKind.BPF_TAIL_CALL;
        }
        boolean toggles = (before.shape() == Shape.NOP
                        && after.shape() != Shape.CALL
                        && after.patch().branches())
                || (before.shape() == Shape.JUMP && after.shape() == Shape.NOP)
                || (before.shape() == Shape.NOP && after.shape() == Shape.NOP);
        if (toggles && !startsWith(location, "__SCT__")) {
            return PokeKind.JUMP_LABEL;
        }
        // With no name for the place, a call may as well be an ftrace site.
        return location == null && !kernel.hasAddresses() ? PokeKind.UNCLASSIFIED : PokeKind.STATIC_CALL;
    }

    /** The labels at which ftrace patches its own stubs. */
    private static boolean isSharedCaller(@Nullable Location location) {
        return location != null
                && location.offset() == 0
                && switch (location.symbol()) {
                    case "ftrace_call", "ftrace_regs_call", "ftrace_graph_call" -> true;
                    case null, default -> false;
                };
    }

    private static boolean startsWith(@Nullable Location location, String prefix) {
        return location != null
                && location.symbol() != null
                && location.symbol().startsWith(prefix);
    }
}
