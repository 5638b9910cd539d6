package dev.ktrail.inventory.code;

import dev.ktrail.format.Blob;
import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.fact.CodeCheck.Deviation;
import dev.ktrail.format.fact.CodeCheck.Span;
import dev.ktrail.format.fact.FirstReadings;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.inventory.vendor.Deviations;
import dev.ktrail.inventory.vendor.LiveKernel;
import dev.ktrail.linux.Clocks;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Memory that no file vouches for, against its first reading plus the pokes since. */
final class FirstCopies {
    private static final long MAX_BYTES = 64 << 20;

    /** A loss is noticed some time after it began. */
    private static final long GRACE_NS = 2_000_000_000;

    /** @param identity differs if something else has come to lie there */
    record Subject(Deviations kind, Span span, long identity) {}

    private static final class Copy {
        private final long identity;
        private final Blob bytes;
        private final long readNs;
        private final NavigableMap<Long, Byte> changes = new TreeMap<>();

        /** Of a reading in which nothing was wrong or unsteady, unless there has been a poke since. */
        private @Nullable Integer sound;

        private Copy(long identity, Blob bytes, long readNs) {
            this.identity = identity;
            this.bytes = bytes;
            this.readNs = readNs;
        }

        private void write(long address, byte[] written) {
            for (int at = 0; at < written.length; at++) {
                changes.put(address + at, written[at]);
            }
            sound = null;
        }

        private byte[] expected(long address) {
            ByteArrayOutputStream all = new ByteArrayOutputStream(bytes.size());
            IntStream.range(0, bytes.chunks())
                    .mapToObj(bytes::chunk)
                    .map(Objects::requireNonNull)
                    .forEach(all::writeBytes);
            byte[] expected = all.toByteArray();
            changes.subMap(address, address + expected.length)
                    .forEach((at, value) -> expected[(int) (at - address)] = value);
            return expected;
        }
    }

    private final RecordedChanges records;
    private final boolean takesNew;
    private final NavigableMap<Long, Copy> copies = new TreeMap<>();
    private List<Deviation> standing = List.of();
    private boolean lostLately;
    private long asOfNs;

    /** For a recorder. */
    FirstCopies(RecordedChanges records) {
        this.records = records;
        takesNew = true;
    }

    /** Takes up a recorder's, for one more comparison. */
    FirstCopies(RecordedChanges records, FirstReadings stored, List<Deviation> findings) {
        this.records = records;
        takesNew = false;
        standing = findings;
        for (FirstReadings.Copy one : stored.copies()) {
            Copy copy = new Copy(one.identity(), one.bytes(), stored.asOfNs());
            if (one.bytes().intact() && ByteRuns.forEach(one.changes(), copy::write)) {
                copies.put(one.address(), copy);
            }
        }
    }

    boolean has(Subject subject) {
        Copy copy = copies.get(subject.span().address());
        return copy != null
                && copy.identity == subject.identity()
                && copy.bytes.size() == subject.span().length();
    }

    /**
     * Reads those that are new, forgets those that are gone, and returns what is wrong with the rest.
     *
     * @param complete whether whatever is not among the subjects is gone
     * @param remaining asked only if something differs
     */
    List<Deviation> compare(
            LiveKernel kernel, List<Subject> subjects, boolean complete, Supplier<Predicate<Subject>> remaining)
            throws InterruptedException {
        long fromNs = Clocks.monotonicNanos();
        subjects.stream()
                .filter(subject -> !has(subject))
                .forEach(other -> copies.remove(other.span().address()));
        if (complete) {
            copies.keySet()
                    .retainAll(subjects.stream()
                            .map(subject -> subject.span().address())
                            .collect(Collectors.toSet()));
        }
        Map<Subject, byte[]> suspects = new LinkedHashMap<>();
        long room = MAX_BYTES
                - copies.values().stream().mapToLong(copy -> copy.bytes.size()).sum();
        for (Subject subject : subjects) {
            Span span = subject.span();
            Copy copy = copies.get(span.address());
            if (copy == null && takesNew && span.length() <= room) {
                room -= span.length();
                take(kernel, subject, fromNs);
            } else if (copy != null && !Objects.equals(copy.sound, kernel.checksum(List.of(span)))) {
                suspects.put(subject, kernel.read(span.address(), span.length()));
            }
        }
        Map<Subject, byte[]> second = new LinkedHashMap<>();
        if (!suspects.isEmpty()) {
            TimeUnit.NANOSECONDS.sleep(TextScan.SETTLE_NS);
            suspects.keySet()
                    .forEach(subject -> second.put(
                            subject,
                            kernel.read(subject.span().address(), subject.span().length())));
            second.keySet().removeIf(remaining.get().negate());
        }
        RecordedChanges.News news = records.until(
                copies.isEmpty() ? Long.MIN_VALUE : Clocks.monotonicNanos() + (second.isEmpty() ? 0 : GRACE_NS));
        Set<Long> racing = apply(news.changes(), fromNs);
        boolean afterGap = lostLately || !news.whole();
        lostLately = !news.whole();
        asOfNs = fromNs;
        List<Deviation> found = new ArrayList<>();
        second.forEach((subject, bytes) ->
                found.addAll(judge(subject, Objects.requireNonNull(suspects.get(subject)), bytes, racing, afterGap)));
        standing = found;
        return found;
    }

    /** @param kept tells which of them a recording is to hold */
    FirstReadings stored(List<Subject> kept) {
        List<FirstReadings.Copy> all = new ArrayList<>();
        for (Subject subject : kept) {
            Copy copy = copies.get(subject.span().address());
            if (copy != null) {
                ByteRuns changes = new ByteRuns();
                copy.changes.forEach((address, value) -> changes.add(address, new byte[] {value}));
                all.add(new FirstReadings.Copy(subject.span().address(), copy.identity, copy.bytes, changes.build()));
            }
        }
        return new FirstReadings(asOfNs, all);
    }

    private void take(LiveKernel kernel, Subject subject, long nowNs) {
        byte[] bytes = kernel.read(subject.span().address(), subject.span().length());
        Copy copy = new Copy(subject.identity(), Blob.of(bytes), nowNs);
        copy.sound = checksum(bytes);
        copies.put(subject.span().address(), copy);
    }

    /** Returns the addresses whose pokes may have raced with this comparison. A record comes before its write. */
    private Set<Long> apply(List<RecordedChanges.Change> changes, long fromNs) {
        Set<Long> racing = new HashSet<>();
        for (RecordedChanges.Change change : changes.stream()
                .sorted(Comparator.comparingLong(RecordedChanges.Change::timeNs))
                .toList()) {
            Map.Entry<Long, Copy> nearest = copies.floorEntry(change.address());
            if (nearest == null
                    || change.address() - nearest.getKey()
                            >= nearest.getValue().bytes.size()
                    || change.timeNs() < nearest.getValue().readNs - TextScan.SETTLE_NS) {
                continue;
            }
            nearest.getValue().write(change.address(), change.bytes());
            if (change.bytes().length == 0 && change.address() == nearest.getKey()) {
                copies.remove(nearest.getKey());
            } else if (change.timeNs() >= fromNs - TextScan.SETTLE_NS) {
                LongStream.range(0, change.bytes().length).forEach(at -> racing.add(change.address() + at));
            }
        }
        return racing;
    }

    private List<Deviation> judge(Subject subject, byte[] first, byte[] found, Set<Long> racing, boolean afterGap) {
        long address = subject.span().address();
        Copy copy = copies.get(address);
        if (copy == null) {
            return List.of();
        }
        byte[] expected = copy.expected(address);
        copy.sound = Arrays.equals(expected, found) ? checksum(found) : null;
        ByteRuns.compare(address, expected.clone(), found, (start, differing) -> {
            for (int at = (int) (start - address); at < start - address + differing.length; at++) {
                expected[at] = first[at] != found[at] || racing.contains(address + at) ? found[at] : expected[at];
            }
        });
        List<Deviation> all = new ArrayList<>();
        for (Deviation deviation : subject.kind().between(address, expected, found)) {
            // What was unexplained stays so until it is put right.
            boolean excused = afterGap
                    && standing.stream()
                            .noneMatch(
                                    known -> !known.afterGap() && known.place().overlaps(deviation.place()));
            if (excused) {
                copy.write(deviation.place().address(), deviation.newBytes());
            }
            all.add(excused ? deviation.duringGap() : deviation);
        }
        return all;
    }

    private static Integer checksum(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes);
        return (int) crc.getValue();
    }
}
