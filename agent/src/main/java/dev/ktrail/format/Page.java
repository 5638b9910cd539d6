package dev.ktrail.format;

/** The base page of x86-64, which is the same on the recorded machine and on the reader's. */
public final class Page {
    public static final int SHIFT = 12;
    public static final int BYTES = 1 << SHIFT;

    private Page() {}

    /** The first address past the page that holds {@code address}. */
    public static long end(long address) {
        return (address | (BYTES - 1)) + 1;
    }
}
