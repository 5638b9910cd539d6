package dev.ktrail.inventory.code;

import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TextPoke;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the rings have said of the code outside the kernel image. */
@FunctionalInterface
public interface RecordedChanges {
    /** @param bytes what a poke wrote; none where a symbol came or went */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and never changed.
    record Change(long timeNs, long address, byte[] bytes) {
        /** Null unless it is a poke or a symbol. */
        public static @Nullable Change of(PerfRecord record) {
            return switch (record.type()) {
                case RecordType.TEXT_POKE ->
                    new Change(
                            record.timeNs(), record.u64(8), TextPoke.of(record).newBytes());
                case RecordType.KSYMBOL -> new Change(record.timeNs(), record.u64(8), new byte[0]);
                default -> null;
            };
        }
    }

    /** @param whole false if some may have been lost */
    record News(List<Change> changes, boolean whole) {}

    /** All since the last call, once the records have reached that time. */
    News until(long timeNs) throws InterruptedException;
}
