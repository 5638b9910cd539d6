package dev.ktrail.output;

import java.util.regex.Pattern;

/** What a kernel address looks like in text that is about to leave its host. */
public final class KernelAddresses {
    /**
     * With {@code 0x}, the addresses of five-level paging too; without, no part of a longer id, such as a container's. The
     * last 16 characters of a match are its digits.
     */
    public static final Pattern IN_TEXT =
            Pattern.compile("(?i)0xff[0-9a-f]{14}|(?<![0-9a-f])ffff[0-9a-f]{12}(?![0-9a-f])");

    private KernelAddresses() {}
}
