package dev.ktrail.probe.value;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.fact.EventDefinition.Argument;
import dev.ktrail.format.fact.Fetch;
import dev.ktrail.format.fact.ValueType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How a probe's values get into its samples. Registers come with every sample. Memory, and whatever a filter tests,
 * must be fetched by a definition in tracefs.
 *
 * @param fetches what follows the probe's place in a definition; empty if it needs none
 * @param offsets where the kernel is expected to put each field
 * @param filter as the kernel is to have it
 * @param unknown says which values will be null, and why
 */
public record FetchPlan(
        List<Argument> arguments,
        String fetches,
        Map<String, Integer> offsets,
        @Nullable String filter,
        List<String> unknown) {
    /** The kernel takes a page for a definition, which also holds a name and a place, and as much for a filter. */
    private static final int MAX_FETCHES_CHARS = 3400;

    private static final int MAX_FILTER_CHARS = 4095;

    /** @param obstacle why no definition can be made, if none can; asked only if one is needed */
    public static FetchPlan of(
            RecordedValues values, boolean returns, @Nullable String filter, Supplier<Optional<String>> obstacle) {
        FetchPlan whole = of(values.all(), returns, filter);
        String why = whole.fetches().isEmpty() ? null : obstacle.get().orElse(null);
        if (why == null) {
            return whole;
        }
        FetchList tested = new FetchList(returns);
        new ArgumentFilter(values.all(), tested).translate(filter == null ? "" : filter);
        if (values.readsOnRequest() || !tested.offsets().isEmpty()) {
            throw new KtrailException(
                    "to read memory or to filter on arguments takes a definition in tracefs, but " + why);
        }
        return of(
                values.all().stream()
                        .map(value -> value.operand() instanceof Operand.InMemory
                                ? value.unknown(
                                        "it is in memory, which takes a definition in tracefs to read, but " + why)
                                : value)
                        .toList(),
                returns,
                filter);
    }

    private static FetchPlan of(List<ProbeValue> values, boolean returns, @Nullable String filter) {
        FetchList list = new FetchList(returns);
        // A field's place is known only once all have been asked for.
        values.forEach(value -> fetch(value, list, _ -> 0));
        String translated =
                filter == null || values.isEmpty() ? filter : new ArgumentFilter(values, list).translate(filter);
        Map<FetchList.Field, Integer> offsets = list.offsets();
        String fetches = offsets.keySet().stream()
                .map(field -> field.name() + "=" + field.fetch())
                .collect(Collectors.joining(" "));
        if (fetches.length() > MAX_FETCHES_CHARS || (translated != null && translated.length() > MAX_FILTER_CHARS)) {
            throw new KtrailException("its definition or filter would be longer than the page that the kernel takes;"
                    + " ask for fewer arguments or tests");
        }
        return new FetchPlan(
                values.stream()
                        .map(value -> argument(value, fetch(value, list, field -> offsets.getOrDefault(field, 0))))
                        .toList(),
                fetches,
                offsets.entrySet().stream()
                        .collect(Collectors.toUnmodifiableMap(
                                entry -> entry.getKey().name(), Map.Entry::getValue)),
                fetches.isEmpty() ? filter : translated,
                unknown(values));
    }

    private static @Nullable Fetch fetch(ProbeValue value, FetchList list, ToIntFunction<FetchList.Field> offset) {
        if (!(value.operand() instanceof Operand.InMemory memory)) {
            return null;
        }
        int bytes = value.bytes();
        Operand length = value.length();
        if (length != null) {
            return Fetch.countedString(
                    offset.applyAsInt(list.bytes(memory, bytes)),
                    bytes,
                    offset.applyAsInt(list.number(length, Long.BYTES, false)));
        }
        if (value.type() == ValueType.STR) {
            return Fetch.cString(offset.applyAsInt(list.string(memory)), bytes, offset.applyAsInt(list.last()));
        }
        return Fetch.number(
                offset.applyAsInt(list.number(memory, bytes, value.type().signed())),
                bytes,
                offset.applyAsInt(list.witness(memory, bytes)),
                bytes == 1
                        ? null
                        : new Fetch.Pointer(
                                offset.applyAsInt(list.number(memory.pointer(), Long.BYTES, false)),
                                memory.displacement()));
    }

    private static Argument argument(ProbeValue value, @Nullable Fetch fetch) {
        return new Argument(
                value.name(),
                value.type(),
                value.operand() instanceof Operand.InRegister(Register register) ? register.bit() : null,
                value.operand() instanceof Operand.Constant(long constant)
                        ? value.type().narrow(constant)
                        : null,
                fetch,
                value.bits());
    }

    private static List<String> unknown(List<ProbeValue> values) {
        Map<String, List<String>> byReason = new LinkedHashMap<>();
        for (ProbeValue value : values) {
            if (value.operand() instanceof Operand.Unknown(String reason)) {
                byReason.computeIfAbsent(reason, _ -> new ArrayList<>()).add(value.name());
            }
        }
        return byReason.entrySet().stream()
                .map(entry -> String.join(", ", entry.getValue()) + " will be unknown, since " + entry.getKey())
                .toList();
    }
}
