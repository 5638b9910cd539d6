package dev.ktrail.model.text;

import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.perf.TextPoke;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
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

    /** A kprobe is listed a moment before it is armed, and a loss is noticed a moment after it began. */
    private static final long ARMING_NS = 5_000_000_000L;

    private final Consumer<Feature> findings;
    private @Nullable String pokesDoubt;
    private boolean partial;
    private boolean proven;

    /** The sites of the kprobes at the start, until a poke shows that their changes are reported. */
    private @Nullable Set<Long> firstKprobes;

    private Set<Long> kprobes = Set.of();

    /** The sites of new kprobes that no poke has armed, with the time by which one must have. */
    private final Map<Long, Long> unarmed = new HashMap<>();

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
    void poked(TextPoke poke) {
        pokesDoubt = null;
        byte[] before = poke.oldBytes();
        boolean arms = before.length > 0 && !ARMED.contains(before[0]);
        boolean late = arms && !unarmed.isEmpty() && unarmed.remove(poke.address()) != null;
        proven |= before.length == 1;
        if (firstKprobes != null) {
            firstKprobes.remove(poke.address());
        }
        if (partial && (late || proven)) {
            unarmed.clear();
            found(new Feature(Feature.KPROBE_POKES, true, null));
        }
    }

    void gap() {
        unarmed.clear();
    }

    void reach(long timeNs) {
        if (!partial && !proven && !unarmed.isEmpty() && Collections.min(unarmed.values()) <= timeNs) {
            found(Feature.NO_KPROBE_POKES);
        }
    }

    /**
     * Takes the sites of the armed kprobes, as a reading lists them.
     *
     * @param image null unless it has every poke since the latest scan
     */
    void listed(Set<Long> sites, long readNs, @Nullable ImageText image) {
        if (image != null && firstKprobes != null && !partial && !proven) {
            sites.stream()
                    .filter(site -> !kprobes.contains(site) && image.covers(site))
                    .filter(site -> !ARMED.contains((byte) image.region().get(site)))
                    .forEach(site -> unarmed.put(site, readNs + ARMING_NS));
        }
        kprobes = sites;
        firstKprobes = firstKprobes == null ? new HashSet<>(sites) : firstKprobes;
    }

    /**
     * Learns from a change that no poke told of. Where the kernel's own list shows that it armed or disarmed a kprobe
     * just there, it does not report kprobes.
     */
    void learn(TextMismatch mismatch, ImageText image) {
        for (int i = 0; i < mismatch.oldBytes().length && !partial && !proven; i++) {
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
