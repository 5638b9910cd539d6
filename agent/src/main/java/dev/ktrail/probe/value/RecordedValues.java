package dev.ktrail.probe.value;

import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.ValueType;
import dev.ktrail.probe.spec.ArgumentNotation;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.spec.ProbeSpec.Parameter;
import dev.ktrail.symbols.btf.Signature;
import dev.ktrail.symbols.btf.Signature.Category;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The arguments that a probe records or, on a return probe, its result if it has one.
 *
 * @param readsOnRequest whether the list asks for memory, as opposed to naming values that happen to lie there
 */
public record RecordedValues(List<ProbeValue> all, boolean readsOnRequest) {
    public static final RecordedValues NONE = new RecordedValues(List.of(), false);

    private static final int DEFAULT_COUNT = 6;

    /**
     * What the probe's list asks for, else what the signature declares, else six words.
     *
     * @param doubt why the convention does not hold at this place, if it does not
     */
    public static RecordedValues ofFunction(
            ProbeSpec spec, Convention convention, @Nullable Signature signature, @Nullable String doubt) {
        List<Parameter> listed = spec.parameters();
        if (spec.kind().isReturn()) {
            return result(listed == null ? List.of() : listed, convention, signature, doubt);
        }
        List<Slot> slots = slots(listed == null ? List.of() : listed, convention, signature).stream()
                .map(slot -> doubt == null ? slot : slot.unknown(doubt))
                .toList();
        if (listed == null) {
            listed = IntStream.range(
                            0,
                            signature == null
                                    ? DEFAULT_COUNT
                                    : signature.parameters().size())
                    .mapToObj(index -> new Parameter(slots.get(index).name(), signature == null ? ValueType.PTR : null))
                    .toList();
        }
        return new ListedValues(slots, listed).resolve();
    }

    public static RecordedValues ofOperands(List<Slot> declared, @Nullable List<Parameter> listed) {
        return listed == null
                ? new RecordedValues(
                        declared.stream()
                                .map(slot -> slot.read(slot.name(), null))
                                .toList(),
                        false)
                : new ListedValues(declared, listed).resolve();
    }

    /** One for each position that a list can name. */
    private static List<Slot> slots(List<Parameter> listed, Convention convention, @Nullable Signature signature) {
        ValueType[] types = new ValueType[ArgumentNotation.MAX_POSITIONS];
        Arrays.fill(types, ValueType.PTR);
        for (int index = 0; index < listed.size(); index++) {
            Parameter parameter = listed.get(index);
            int position = ListedValues.positionOf(parameter.name()).orElse(index);
            if (parameter.source() == null && parameter.type() != null && position < types.length) {
                types[position] = parameter.type();
            }
        }
        Convention.Dealer dealer = convention.arguments();
        List<Slot> slots = new ArrayList<>();
        if (signature != null) {
            dealer.returning(signature.result().cType());
            for (Signature.Value parameter : signature.parameters()) {
                slots.add(dealer.next(parameter.name().isEmpty() ? "arg" + slots.size() : parameter.name(), parameter));
            }
        }
        int declared = slots.size();
        while (slots.size() < types.length) {
            Slot slot = dealer.next("arg" + slots.size(), types[slots.size()]);
            slots.add(
                    signature == null || signature.variadic()
                            ? slot
                            : slot.unknown(
                                    "the function takes " + declared + (declared == 1 ? " argument" : " arguments")));
        }
        return slots;
    }

    private static RecordedValues result(
            List<Parameter> listed, Convention convention, @Nullable Signature signature, @Nullable String doubt) {
        Signature.Value declared = signature == null ? null : signature.result();
        if (listed.isEmpty()
                && declared != null
                && (declared.cType().category() == Category.VOID
                        || declared.cType().size() > Long.BYTES)) {
            return NONE;
        }
        Parameter wanted = !listed.isEmpty()
                ? listed.getFirst()
                : new Parameter(EventDefinition.RESULT, declared == null ? ValueType.S64 : null);
        Slot slot = declared != null
                ? convention.result().next(EventDefinition.RESULT, declared)
                : convention
                        .result()
                        .next(
                                EventDefinition.RESULT,
                                wanted.source() == null
                                        ? Objects.requireNonNullElse(wanted.type(), ValueType.S64)
                                        : ValueType.PTR);
        return new ListedValues(List.of(doubt == null ? slot : slot.unknown(doubt)), List.of(wanted)).resolve();
    }

    /** Those that hold a value, a string's length, or the first pointer on the way to either. */
    public Set<Register> registers() {
        Set<Register> registers = EnumSet.noneOf(Register.class);
        for (ProbeValue value : all) {
            addRoot(value.operand(), registers);
            addRoot(value.length(), registers);
        }
        return registers;
    }

    private static void addRoot(@Nullable Operand operand, Set<Register> registers) {
        if (operand instanceof Operand.InMemory memory) {
            addRoot(memory.pointer(), registers);
        } else if (operand instanceof Operand.InRegister(Register register)) {
            registers.add(register);
        }
    }

    /** The bits of {@code sample_regs_intr}. */
    public long registerMask() {
        long mask = 0;
        for (ProbeValue value : all) {
            mask |= value.operand() instanceof Operand.InRegister(Register register) ? 1L << register.bit() : 0;
        }
        return mask;
    }
}
