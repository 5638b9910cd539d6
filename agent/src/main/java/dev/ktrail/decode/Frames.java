package dev.ktrail.decode;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Names the code addresses of a sample. */
public final class Frames {
    /** Where the kernel makes a function return to, for a kretprobe or for function graph. No call precedes them. */
    private static final Set<String> RETURN_TRAMPOLINES =
            Set.of("kretprobe_trampoline", "__kretprobe_trampoline", "arch_rethook_trampoline", "return_to_handler");

    private Frames() {}

    /**
     * Names frame {@code index} of a stack. All but the first of the kernel's and of the process's frames are return
     * addresses, which lie beyond the end of a function whose last instruction is a call.
     */
    public static @Nullable Location frame(Context context, Sample sample, long[] stack, int index) {
        boolean first = index == 0 || (stack[index - 1] < 0) != (stack[index] < 0);
        return first ? context.resolve(sample.record().pid(), stack[index]) : returnSite(context, sample, stack[index]);
    }

    /**
     * Of several kretprobes on one function, such as one for each CPU, all but the first find a trampoline for a return
     * address. The kernel has put the real one in the IP by the time that it reports them.
     */
    public static long callerAddress(Context context, Sample sample) {
        long reported = sample.returnAddress();
        Event event = sample.event();
        boolean stacked =
                reported != sample.ip() && event != null && event.isReturn() && trampolineAt(context, reported) != null;
        return stacked ? sample.ip() : reported;
    }

    public static boolean isReturnTrampoline(Location location) {
        return location.symbol() != null && RETURN_TRAMPOLINES.contains(location.symbol());
    }

    /** A location as text, or the address if it has none; not escaped. */
    public static String describe(@Nullable Location location, long address) {
        return location == null ? "0x" + Long.toHexString(address) : location.describe();
    }

    private static @Nullable Location trampolineAt(Context context, long address) {
        Location exact = address < 0 ? context.kernelSymbols().resolve(address) : null;
        return exact != null && exact.offset() == 0 && isReturnTrampoline(exact) ? exact : null;
    }

    /** Names a return address, such as {@link #callerAddress}, by the call before it. */
    public static @Nullable Location returnSite(Context context, Sample sample, long address) {
        Location trampoline = trampolineAt(context, address);
        if (trampoline != null) {
            return trampoline;
        }
        Location call = context.resolve(sample.record().pid(), address - 1);
        return call == null ? null : new Location(call.symbol(), call.offset() + 1, call.module(), call.demangled());
    }
}
