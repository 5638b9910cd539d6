package dev.ktrail.model.calls;

import java.util.ArrayList;
import java.util.List;

/** The memory that several {@link TopCounts} share. When it is used up, the rarer half of all their keys is dropped. */
final class CountBudget {
    private final long limitBytes;
    private final List<TopCounts<?>> members = new ArrayList<>();
    private long usedBytes;

    CountBudget(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    void join(TopCounts<?> member) {
        members.add(member);
    }

    void charge(long bytes) {
        usedBytes += bytes;
        if (usedBytes <= limitBytes) {
            return;
        }
        while (usedBytes > limitBytes * 3 / 4) {
            long[] bounds = members.stream()
                    .flatMapToLong(TopCounts::upperBounds)
                    .sorted()
                    .toArray();
            for (TopCounts<?> member : members) {
                usedBytes -= member.dropUpTo(bounds[(bounds.length - 1) / 2]);
            }
        }
    }
}
