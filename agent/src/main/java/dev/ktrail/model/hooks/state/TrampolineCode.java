package dev.ktrail.model.hooks.state;

import dev.ktrail.decode.Location;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one trampoline's code. An address that is used again has another origin.
 *
 * @param registered the latest sign of its ftrace_ops being registered: the kernel writes the callback each time
 * @param target what it calls; 0 if unknown
 * @param calls the programs that a BPF trampoline runs; none if unknown
 * @param hearsay whether only a line of {@code enabled_functions} vouches for it, which it can do only while in use
 */
public record TrampolineCode(
        long address,
        String name,
        Origin origin,
        Origin registered,
        @Nullable Long length,
        @Nullable Stub stub,
        long target,
        Callback callback,
        List<Call> calls,
        boolean hearsay) {
    public static final String FTRACE_NAME = "ftrace_trampoline";
    public static final String BPF_PREFIX = "bpf_trampoline_";

    /** Before Linux 5.16, function graph has this code of the kernel image in place of a trampoline. */
    public static final String GRAPH_CALLER = "ftrace_graph_caller";

    /**
     * An ftrace trampoline, which is a copy of the kernel's caller stub followed by the address of its ftrace_ops.
     *
     * @param callSite the one call, which goes to the callback
     */
    public record Stub(long callSite, long ops, @Nullable Location opsLocation, boolean savesRegisters) {}

    /** @param code where the program starts; 0 if only a link told of it */
    public record Call(String symbol, long code) {}

    /** A number follows the prefix. The kernel's own functions, such as {@code bpf_trampoline_get}, have it too. */
    public static boolean isBpfName(@Nullable String symbol) {
        return symbol != null
                && symbol.length() > BPF_PREFIX.length()
                && symbol.startsWith(BPF_PREFIX)
                && Character.isDigit(symbol.charAt(BPF_PREFIX.length()));
    }

    public static boolean isName(String name) {
        return name.equals(FTRACE_NAME) || name.startsWith(BPF_PREFIX);
    }

    /** What the names of one function's BPF trampolines have in common. Older kernels append a serial number. */
    public static String family(String name) {
        int serial = name.indexOf('_', BPF_PREFIX.length());
        return serial < 0 ? name : name.substring(0, serial);
    }

    public static TrampolineCode created(
            long address, String name, @Nullable Long length, Origin origin, boolean hearsay) {
        Callback callback = name.startsWith(BPF_PREFIX) ? Callback.inKernel(null) : Callback.UNKNOWN;
        return new TrampolineCode(address, name, origin, origin, length, null, 0, callback, List.of(), hearsay);
    }

    public TrampolineCode with(Stub read, long readLength) {
        return new TrampolineCode(address, name, origin, registered, readLength, read, target, callback, calls, false);
    }

    public TrampolineCode calling(long otherTarget, Callback other) {
        return new TrampolineCode(address, name, origin, registered, length, stub, otherTarget, other, calls, hearsay);
    }

    public TrampolineCode calling(List<Call> programs) {
        Callback only =
                Callback.inKernel(programs.size() == 1 ? programs.getFirst().symbol() : null);
        return new TrampolineCode(address, name, origin, registered, length, stub, target, only, programs, hearsay);
    }

    public TrampolineCode registeredAgain(Origin again) {
        return new TrampolineCode(address, name, origin, again, length, stub, target, callback, calls, hearsay);
    }

    public boolean isBpf() {
        return name.startsWith(BPF_PREFIX);
    }

    public Mechanism mechanism() {
        return isBpf() ? Mechanism.BPF : Mechanism.ofCallback(callback.name());
    }

    /** Whether this is the ops that keeps a site from calling its BPF trampoline while that is swapped. */
    public boolean isPlaceholder() {
        return "ftrace_stub".equals(callback.name());
    }

    /** Whether both are of one life of a trampoline. */
    public boolean isSame(TrampolineCode other) {
        return address == other.address && origin.monoNs() == other.origin.monoNs();
    }
}
