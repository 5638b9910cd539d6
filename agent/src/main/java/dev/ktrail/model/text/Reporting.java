package dev.ktrail.model.text;

import dev.ktrail.format.fact.Feature;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Whether this run's kernel is known to report its patches. Unless it is, a missing poke proves nothing. */
final class Reporting {
    private static final String UNPROVEN = "the kernel has not been seen to report any patch";
    private static final String ABSENT = "the kernel does not report its patches";
    private static final String PARTIAL = "the kernel does not report the patches of kprobes";

    /** The first bytes of an armed kprobe: an int3, a jump to its detour, or ftrace's call. */
    private static final Set<Byte> ARMED = Set.of((byte) 0xcc, (byte) 0xe9, (byte) 0xe8);

    private final Consumer<Feature> findings;
    private @Nullable String pokesDoubt;
    private boolean partial;
    private @Nullable Set<Long> firstKprobes;
    private Set<Long> kprobes = Set.of();

    /** @param findings hears what the records show of the kernel, where no fact has said so */
    Reporting(Consumer<Feature> findings) {
        this.findings = findings;
    }

    /** Why a change with no poke may be the kernel's own; null if it cannot be. */
    @Nullable
    String doubt() {
        return pokesDoubt != null ? pokesDoubt : partial ? PARTIAL : null;
    }

    void feature(Feature feature) {
        Boolean available = feature.available();
        if (feature.name().equals(Feature.TEXT_POKE)) {
            pokesDoubt = available == null ? UNPROVEN : available ? null : ABSENT;
        } else if (feature.name().equals(Feature.KPROBE_POKES)) {
            partial = !Boolean.TRUE.equals(available);
        }
    }

    /** Only a kprobe's int3 makes a poke of one byte. */
    void poked(int length) {
        pokesDoubt = null;
        if (partial && length == 1) {
            found(new Feature(Feature.KPROBE_POKES, true, null));
        }
    }

    /** Takes the sites of the armed kprobes, as a reading lists them. */
    void listed(Set<Long> sites) {
        kprobes = sites;
        firstKprobes = firstKprobes == null ? sites : firstKprobes;
    }

    /**
     * Learns from a change that no poke told of. Where the kernel's own list shows that it armed or disarmed a kprobe
     * just there, it does not report kprobes.
     */
    void learn(TextMismatch mismatch, ImageText image) {
        for (int i = 0; i < mismatch.oldBytes().length && !partial; i++) {
            long address = mismatch.address() + i;
            boolean listed = kprobes.contains(address);
            byte before = mismatch.oldBytes()[i];
            // Bytes that a poke wrote, or that were tampered with before, say nothing of the kernel.
            if ((listed || (firstKprobes != null && firstKprobes.contains(address)))
                    && ARMED.contains(before) != listed
                    && ARMED.contains(mismatch.newBytes()[i]) == listed
                    && image.region().original(address) == (before & 0xff)
                    && !image.standing()
                            .expected(TextMismatch.Cause.UNEXPLAINED)
                            .has(address)) {
                found(Feature.NO_KPROBE_POKES);
            }
        }
    }

    private void found(Feature feature) {
        feature(feature);
        findings.accept(feature);
    }
}
