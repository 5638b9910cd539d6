package dev.ktrail.decode;

import org.jspecify.annotations.Nullable;

/** Each process's mappings and their symbols, as they are at the decoder's present time. */
public final class UserSymbols implements Listener {

    UserSymbols(Context context) {}

    public @Nullable Location resolve(int pid, long address) {
        return null;
    }
}
