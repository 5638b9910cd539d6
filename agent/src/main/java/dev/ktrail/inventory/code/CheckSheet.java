package dev.ktrail.inventory.code;

import dev.ktrail.format.fact.BlobCodec;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.CodeCheck.Checked;
import dev.ktrail.format.fact.CodeCheck.Deviation;
import dev.ktrail.format.fact.CodeCheck.Reason;
import dev.ktrail.format.fact.CodeCheck.Region;
import dev.ktrail.format.fact.CodeCheck.Shortfall;
import dev.ktrail.inventory.vendor.Deviations;
import dev.ktrail.inventory.vendor.UncheckableException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Adds up what one check compared, what it did not, and what it found. */
final class CheckSheet {
    private record Cause(Region region, Reason reason, String detail, boolean fellBack) {}

    private static final class Missed {
        private long bytes;
        private final Set<String> modules = new LinkedHashSet<>();
    }

    private final Map<Region, Long> fileBytes = new EnumMap<>(Region.class);
    private final Map<Region, Long> recordingBytes = new EnumMap<>(Region.class);
    private final Map<Region, Set<Path>> files = new EnumMap<>(Region.class);
    private final Map<Cause, Missed> shortfalls = new LinkedHashMap<>();
    private final Set<Deviation> deviations = new LinkedHashSet<>();

    void compared(Region region, @Nullable Path file, long bytes) {
        (file == null ? recordingBytes : fileBytes).merge(region, bytes, Long::sum);
        if (file != null) {
            files.computeIfAbsent(region, _ -> new HashSet<>()).add(file);
        }
    }

    /** @param bytes 0 if not even that is known */
    void missed(Region region, @Nullable String module, UncheckableException why, long bytes, boolean fellBack) {
        add(new Cause(region, why.reason(), why.detail(), fellBack), bytes, module == null ? Set.of() : Set.of(module));
        if (fellBack) {
            compared(region, null, bytes);
        }
    }

    void found(Collection<Deviation> found) {
        found.stream()
                .limit(Math.max(0, Region.values().length * Deviations.MAX - deviations.size()))
                .forEach(deviations::add);
    }

    void add(CheckSheet part) {
        part.fileBytes.forEach((region, bytes) -> fileBytes.merge(region, bytes, Long::sum));
        part.recordingBytes.forEach((region, bytes) -> recordingBytes.merge(region, bytes, Long::sum));
        part.files.forEach((region, paths) ->
                files.computeIfAbsent(region, _ -> new HashSet<>()).addAll(paths));
        part.shortfalls.forEach((cause, missed) -> add(cause, missed.bytes, missed.modules));
        found(part.deviations);
    }

    private void add(Cause cause, long bytes, Set<String> modules) {
        Missed missed = shortfalls.computeIfAbsent(cause, _ -> new Missed());
        missed.bytes += bytes;
        missed.modules.addAll(modules);
    }

    /** Null unless there was exactly one. */
    @Nullable
    Path file(Region region) {
        Set<Path> used = files.getOrDefault(region, Set.of());
        return used.size() == 1 ? used.iterator().next() : null;
    }

    /** Whether an earlier finding is absent, and lies in a part that no file covered whole. */
    boolean mayHaveMissed(Deviation earlier) {
        return deviations.stream().noneMatch(found -> found.place().overlaps(earlier.place()))
                && shortfalls.entrySet().stream()
                        .anyMatch(entry -> entry.getKey().region() == earlier.region()
                                && (entry.getValue().modules.isEmpty()
                                        || entry.getValue().modules.contains(earlier.module())));
    }

    Set<Deviation> deviations() {
        return deviations;
    }

    CodeCheck fact() {
        return new CodeCheck(
                Arrays.stream(Region.values()).map(this::checked).toList(),
                BlobCodec.encode(new CodeCheck.Findings(List.copyOf(deviations))));
    }

    private Checked checked(Region region) {
        return new Checked(
                region,
                fileBytes.getOrDefault(region, 0L),
                files.getOrDefault(region, Set.of()).size(),
                Objects.toString(file(region), null),
                recordingBytes.getOrDefault(region, 0L),
                shortfalls.entrySet().stream()
                        .filter(entry -> entry.getKey().region() == region)
                        .map(entry -> shortfall(entry.getKey(), entry.getValue()))
                        .toList());
    }

    private static Shortfall shortfall(Cause cause, Missed missed) {
        return new Shortfall(
                cause.reason(), cause.detail(), missed.bytes, cause.fellBack(), List.copyOf(missed.modules));
    }
}
