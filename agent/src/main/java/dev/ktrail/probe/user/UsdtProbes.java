package dev.ktrail.probe.user;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.fact.EventDefinition.Argument;
import dev.ktrail.format.fact.ValueType;
import dev.ktrail.probe.site.Matches;
import dev.ktrail.probe.site.ProbeAttr;
import dev.ktrail.probe.site.RecordedValues;
import dev.ktrail.probe.site.Register;
import dev.ktrail.probe.site.ResolvedSite;
import dev.ktrail.probe.spec.ArgumentNotation;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.spec.ProbeSpec.Parameter;
import dev.ktrail.symbols.Glob;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.NearestNames;
import dev.ktrail.symbols.elf.UsdtNote;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Resolves statically defined probes from their ELF notes. */
public final class UsdtProbes {
    /** {@code [-]SIZE[f]@OPERAND}, where a minus means signed; the oldest notes have the operand alone. */
    private static final Pattern ARGUMENT = Pattern.compile("(?:(-?)([1248])f?@)?(.*)", Pattern.DOTALL);

    private static final Pattern CONSTANT = Pattern.compile("\\$(-?)(?:0x(\\p{XDigit}{1,16})|(\\d{1,20}))");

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
        // The linker leaves the note of a function that it discarded, with an address that leads nowhere.
        List<ResolvedSite> sites = matches.stream()
                .filter(note -> note.address() != 0
                        && binary.elf().codeOffset(note.address()).isPresent())
                .map(note -> site(spec, binary, pmu, note))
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

    private static ResolvedSite site(ProbeSpec spec, UserBinary binary, int pmu, UsdtNote note) {
        long fileOffset = binary.elf().codeOffset(note.address()).orElseThrow();
        long semaphore = note.semaphore() == 0
                ? 0
                : binary.elf().dataOffset(note.semaphore()).orElse(-1);
        if (semaphore >>> Integer.SIZE != 0 || semaphore % 2 != 0) {
            throw new MalformedException(
                    "has the semaphore of " + fullName(note) + " where the kernel cannot count it");
        }
        List<Argument> arguments = named(declared(note), spec.parameters(), note);
        List<String> warnings =
                warnings(note, arguments, semaphore != 0 && binary.elf().inEarlierWritablePage(semaphore));
        RecordedValues values = new RecordedValues(arguments, null);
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

    private static List<String> warnings(UsdtNote note, List<Argument> arguments, boolean semaphoreShadowed) {
        List<String> warnings = new ArrayList<>();
        List<String> unknown = arguments.stream()
                .filter(argument -> argument.register() == null && argument.constant() == null)
                .map(Argument::name)
                .toList();
        if (!unknown.isEmpty()) {
            warnings.add(fullName(note) + " keeps " + String.join(", ", unknown)
                    + " in memory, which is not read; shown as unknown");
        }
        // The kernel counts in the first writable mapping of the offset. Until relocation ends, that is lld's RELRO.
        if (semaphoreShadowed) {
            warnings.add(
                    "the semaphore of " + fullName(note)
                            + " shares a page with another segment, so the kernel raises it only"
                            + " in processes that are already running, and later ones may not fire. Start the program first, or link it with -Wl,-z,separate-loadable-segments");
        }
        return warnings;
    }

    public static List<Argument> declared(UsdtNote note) {
        List<Argument> arguments = new ArrayList<>();
        for (String text : note.arguments().replace(", ", ",").split(" ", ArgumentNotation.MAX_PARAMETERS + 1)) {
            Matcher parts = ARGUMENT.matcher(text);
            if (!text.isEmpty() && arguments.size() < ArgumentNotation.MAX_PARAMETERS && parts.matches()) {
                ValueType type = parts.group(2) == null
                        ? ValueType.S64
                        : ValueType.integer(
                                Integer.parseInt(parts.group(2)),
                                !parts.group(1).isEmpty());
                String operand = parts.group(3);
                Integer register = operand.startsWith("%")
                        ? Register.named(operand.substring(1))
                                .map(Register::bit)
                                .orElse(null)
                        : null;
                arguments.add(new Argument("arg" + arguments.size(), type, register, constant(operand, type)));
            }
        }
        return arguments;
    }

    private static @Nullable Long constant(String operand, ValueType type) {
        Matcher number = CONSTANT.matcher(operand);
        if (!number.matches()) {
            return null;
        }
        BigInteger size =
                number.group(2) != null ? new BigInteger(number.group(2), 16) : new BigInteger(number.group(3));
        return type.narrow((number.group(1).isEmpty() ? size : size.negate()).longValue());
    }

    private static List<Argument> named(List<Argument> declared, @Nullable List<Parameter> listed, UsdtNote note) {
        if (listed == null) {
            return declared;
        }
        if (listed.size() > declared.size()) {
            throw new KtrailException(fullName(note) + " declares " + declared.size() + " arguments, not "
                    + listed.size() + "; shorten the list");
        }
        List<Argument> arguments = new ArrayList<>();
        for (Parameter parameter : listed) {
            Argument source = declared.get(arguments.size());
            // Bits above the declared size are rubbish, so a wider integer type must not bring them in.
            boolean wider = parameter.type() != ValueType.PTR && bits(parameter.type()) > bits(source.type());
            arguments.add(new Argument(
                    parameter.name(), wider ? source.type() : parameter.type(), source.register(), source.constant()));
        }
        return arguments;
    }

    private static int bits(ValueType type) {
        return switch (type) {
            case S8, U8 -> 8;
            case S16, U16 -> 16;
            case S32, U32, F32 -> 32;
            case S64, U64, PTR, F64, STR -> 64;
        };
    }
}
