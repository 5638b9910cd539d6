package dev.ktrail.decode;

import org.jspecify.annotations.Nullable;

/** Names the code addresses of a sample. */
public final class Frames {
    private Frames() {}

    /**
     * Names frame {@code index} of a stack. All but the first of the kernel's and of the process's frames are return
     * addresses, which lie beyond the end of a function whose last instruction is a call.
     */
    public static @Nullable Location frame(Context context, Sample sample, long[] stack, int index) {
        boolean first = index == 0 || (stack[index - 1] < 0) != (stack[index] < 0);
        return first ? context.resolve(sample.record().pid(), stack[index]) : returnSite(context, sample, stack[index]);
    }

    public static @Nullable Location caller(Context context, Sample sample) {
        return returnSite(context, sample, sample.callerAddress());
    }

    /** A location as text, or the address if it has none; not escaped. */
    public static String describe(@Nullable Location location, long address) {
        return location == null ? "0x" + Long.toHexString(address) : location.describe();
    }

    private static @Nullable Location returnSite(Context context, Sample sample, long address) {
        Location call = context.resolve(sample.record().pid(), address - 1);
        return call == null ? null : new Location(call.symbol(), call.offset() + 1, call.module());
    }
}
