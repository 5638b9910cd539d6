package dev.ktrail.model.hooks.evidence;

import dev.ktrail.decode.Moment;
import dev.ktrail.format.Blob;
import dev.ktrail.format.fact.BlobCodec;
import dev.ktrail.format.fact.HookHolders;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.HookTables;
import dev.ktrail.model.hooks.state.Exits;
import dev.ktrail.model.hooks.state.Sources;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One reading of the kernel, parsed. Null means unreadable.
 *
 * @param functions {@code enabled_functions}; not parsed where there are tables
 * @param kprobes {@code kprobes/list}; likewise
 */
public record Reading(
        HookInventory inventory,
        Sources sources,
        @Nullable HookTables tables,
        @Nullable List<EnabledFunctions.Entry> functions,
        @Nullable List<KprobeList.Entry> kprobes,
        BpfLinks links) {
    public static Reading of(
            HookInventory inventory, Moment began, KernelNames kernel, ProgramLoads programs, Exits exits) {
        HookTables tables = BlobCodec.decode(inventory.tables(), HookTables.class);
        HookHolders holders = BlobCodec.decode(inventory.holders(), HookHolders.class);
        Blob functionText = intact(inventory.enabledFunctions());
        Blob kprobeText = intact(inventory.kprobes());
        // Holders that go with damaged tables do not say what is attached where.
        boolean listsLinks = holders != null && inventory.tables() == null;
        return new Reading(
                inventory,
                new Sources(began, tables != null, functionText != null, kprobeText != null, listsLinks),
                tables,
                tables != null || functionText == null ? null : EnabledFunctions.parse(functionText),
                tables != null || kprobeText == null ? null : KprobeList.parse(kprobeText),
                new BpfLinks(inventory, holders, kernel, programs, exits));
    }

    /** Neither the tables nor the kprobe list show that ftrace has been switched off. */
    public boolean ftraceIsOff() {
        return Boolean.FALSE.equals(inventory.ftraceEnabled());
    }

    /** Nor that all kprobes have. */
    public boolean kprobesAreOff() {
        return Boolean.FALSE.equals(inventory.kprobesEnabled());
    }

    /** Where kprobes are armed; null if unknown. */
    public @Nullable Set<Long> kprobeSites() {
        if (tables == null && kprobes == null) {
            return null;
        }
        boolean ftraceWorks = Boolean.TRUE.equals(inventory.ftraceEnabled());
        Stream<Long> sites = tables != null
                ? tables.kprobes().stream()
                        .filter(kprobe -> ftraceWorks || !kprobe.onFtrace())
                        .map(HookTables.Kprobe::site)
                : Objects.requireNonNull(kprobes).stream()
                        .filter(kprobe -> ftraceWorks || !kprobe.onFtrace())
                        .map(KprobeList.Entry::address);
        return kprobesAreOff() ? Set.of() : sites.collect(Collectors.toSet());
    }

    private static @Nullable Blob intact(@Nullable Blob blob) {
        return blob != null && blob.intact() ? blob : null;
    }
}
