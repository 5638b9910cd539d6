package dev.ktrail.probe.user;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.fact.EventDefinition.Argument;
import dev.ktrail.probe.site.Matches;
import dev.ktrail.probe.site.ProbeAttr;
import dev.ktrail.probe.site.ResolvedSite;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.value.RecordedValues;
import dev.ktrail.probe.value.Slot;
import dev.ktrail.symbols.Glob;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.NearestNames;
import dev.ktrail.symbols.elf.ElfSymbol;
import dev.ktrail.symbols.elf.UsdtNote;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;

/** Resolves statically defined probes from their ELF notes. */
public final class UsdtProbes {
    private UsdtProbes() {}

    static List<ResolvedSite> resolve(ProbeSpec spec, UserBinary binary, int pmu) throws IOException {
        List<UsdtNote> notes = binary.elf().usdtNotes();
        List<UsdtNote> matches = matching(notes, spec);
        if (matches.isEmpty()) {
            List<String> names =
                    notes.stream().map(UsdtProbes::fullName).distinct().toList();
            throw new KtrailException(binary.name()
                    + (notes.isEmpty()
                            ? " has no USDT probes; it must be built with them, or use uprobe:"
                            : " has no such USDT probe (ENOENT); it has " + Matches.some(names) + "."
                                    + NearestNames.among(spec.provider() + ":" + spec.name(), names)
                                            .question()));
        }
        Matches.requireFew(matches.size());
        Function<String, OptionalLong> symbols = symbolsNamedIn(matches, binary);
        // The linker leaves the note of a function that it discarded, with an address that leads nowhere.
        List<ResolvedSite> sites = matches.stream()
                .filter(note -> note.address() != 0
                        && binary.elf().codeOffset(note.address()).isPresent())
                .map(note -> site(spec, binary, pmu, note, new UsdtOperands(note, symbols).slots()))
                .toList();
        if (sites.isEmpty()) {
            throw new KtrailException(
                    "the code that held the probe is not in " + binary.name() + "; the linker found it unused");
        }
        return sites;
    }

    public static List<UsdtNote> matching(List<UsdtNote> notes, ProbeSpec spec) {
        Glob provider = Glob.of(spec.provider());
        Glob name = Glob.of(spec.name());
        return notes.stream()
                .filter(note -> provider.matches(note.provider()) && name.matches(note.name()))
                .toList();
    }

    public static String fullName(UsdtNote note) {
        return note.provider() + ":" + note.name();
    }

    private static ResolvedSite site(ProbeSpec spec, UserBinary binary, int pmu, UsdtNote note, List<Slot> operands) {
        long fileOffset = binary.elf().codeOffset(note.address()).orElseThrow();
        long semaphore = note.semaphore() == 0
                ? 0
                : binary.elf().dataOffset(note.semaphore()).orElse(-1);
        if (semaphore >>> Integer.SIZE != 0 || semaphore % 2 != 0) {
            throw new MalformedException(
                    "has the semaphore of " + fullName(note) + " where the kernel cannot count it");
        }
        List<String> warnings = warnings(note, semaphore != 0 && binary.elf().inEarlierWritablePage(semaphore));
        RecordedValues values = RecordedValues.ofOperands(operands, spec.parameters());
        ProbeAttr attr = ProbeAttr.pmu(pmu, spec.kind(), binary.file().toString(), fileOffset, semaphore, values);
        return new ResolvedSite(
                binary.siteKey(fileOffset),
                fullName(note),
                0,
                binary.name(),
                attr,
                values,
                null,
                binary.origin(),
                warnings);
    }

    private static List<String> warnings(UsdtNote note, boolean semaphoreShadowed) {
        List<String> warnings = new ArrayList<>();
        // The kernel counts in the first writable mapping of the offset. Until relocation ends, that is lld's RELRO.
        if (semaphoreShadowed) {
            warnings.add(
                    "the semaphore of " + fullName(note)
                            + " shares a page with another segment, so the kernel raises it only"
                            + " in processes that are already running, and later ones may not fire. Start the program first, or link it with -Wl,-z,separate-loadable-segments");
        }
        return warnings;
    }

    /** The names and types alone. */
    public static List<Argument> declared(UsdtNote note) {
        return RecordedValues.ofOperands(new UsdtOperands(note, _ -> OptionalLong.empty()).slots(), null).all().stream()
                .map(value -> new Argument(value.name(), value.type(), null, null))
                .toList();
    }

    /** Looks the operands' symbols up in one pass. A name that two static variables share settles nothing. */
    private static Function<String, OptionalLong> symbolsNamedIn(List<UsdtNote> notes, UserBinary binary)
            throws IOException {
        Map<String, Set<Long>> addresses = new HashMap<>();
        for (UsdtNote note : notes) {
            new UsdtOperands(note, name -> {
                        addresses.put(name, new HashSet<>());
                        return OptionalLong.empty();
                    })
                    .slots();
        }
        if (!addresses.isEmpty()) {
            binary.forEachSymbol(symbol -> {
                Set<Long> found = addresses.get(symbol.name());
                if (found != null && symbol.kind() != ElfSymbol.Kind.IMPORT) {
                    found.add(symbol.address());
                }
            });
        }
        return name -> {
            Set<Long> found = addresses.getOrDefault(name, Set.of());
            return found.size() == 1 ? OptionalLong.of(found.iterator().next()) : OptionalLong.empty();
        };
    }
}
