package dev.ktrail.decode;

import org.jspecify.annotations.Nullable;

/** The kernel's symbols as they are at the decoder's present time. */
public final class KernelSymbols implements Listener {

    KernelSymbols(Context context) {}

    public @Nullable Location resolve(long address) {
        return null;
    }
}
