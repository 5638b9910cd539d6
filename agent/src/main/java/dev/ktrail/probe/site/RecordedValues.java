package dev.ktrail.probe.site;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.fact.EventDefinition.Argument;
import dev.ktrail.format.fact.ValueType;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.spec.ProbeSpec.Parameter;
import dev.ktrail.symbols.btf.Signature;
import dev.ktrail.symbols.btf.Signature.Category;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The arguments or the result that a probe records, and the registers that hold them. */
public record RecordedValues(
        List<Argument> arguments, @Nullable ValueType result) {
    public static final RecordedValues NONE = new RecordedValues(List.of(), null);

    private static final int DEFAULT_COUNT = 6;
    private static final int LARGEST_IN_REGISTERS = 16;

    /** What the probe's list asks for, else what the signature declares, else the raw registers. */
    public static RecordedValues of(ProbeSpec spec, List<Register> convention, @Nullable Signature signature) {
        List<Parameter> listed = spec.parameters();
        if (spec.kind().isReturn()) {
            if (listed != null && !listed.isEmpty()) {
                return new RecordedValues(List.of(), listed.getFirst().type());
            }
            return new RecordedValues(List.of(), signature == null ? ValueType.S64 : resultType(signature.result()));
        }
        if (listed == null && signature != null) {
            return new RecordedValues(declared(signature, convention), null);
        }
        List<Parameter> parameters = listed != null
                ? listed
                : IntStream.range(0, DEFAULT_COUNT)
                        .mapToObj(index -> new Parameter("arg" + index, ValueType.PTR))
                        .toList();
        if (parameters.size() > convention.size()) {
            throw new KtrailException("only the first " + convention.size()
                    + " arguments travel in registers, and memory is not read; shorten the list");
        }
        return new RecordedValues(
                IntStream.range(0, parameters.size())
                        .mapToObj(index -> new Argument(
                                parameters.get(index).name(),
                                parameters.get(index).type(),
                                convention.get(index).bit(),
                                null))
                        .toList(),
                null);
    }

    /** Deals out registers as the System V ABI does, so that a struct passed by value does not shift what follows. */
    private static List<Argument> declared(Signature signature, List<Register> convention) {
        List<Argument> arguments = new ArrayList<>();
        // A large result is written through a hidden first argument.
        int next = signature.result().size() > LARGEST_IN_REGISTERS ? 1 : 0;
        for (Signature.Value parameter : signature.parameters()) {
            int needed = Math.ceilDiv(parameter.size(), Long.BYTES);
            boolean inRegisters = parameter.category() != Category.FLOAT
                    && needed >= 0
                    && parameter.size() <= LARGEST_IN_REGISTERS
                    && next + needed <= convention.size();
            String name = parameter.name().isEmpty() ? "arg" + arguments.size() : parameter.name();
            Integer register = inRegisters && needed == 1 ? convention.get(next).bit() : null;
            arguments.add(new Argument(name, typeOf(parameter), register, null));
            next += inRegisters ? needed : 0;
        }
        return arguments;
    }

    private static @Nullable ValueType resultType(Signature.Value result) {
        boolean inOneRegister = result.size() > 0 && result.size() <= Long.BYTES && result.category() != Category.FLOAT;
        return inOneRegister ? typeOf(result) : null;
    }

    private static ValueType typeOf(Signature.Value value) {
        return value.category() == Category.POINTER
                ? ValueType.PTR
                : ValueType.integer(value.size(), value.category() == Category.SIGNED);
    }

    long registerMask() {
        long mask = result == null ? 0 : 1L << Register.AX.bit();
        for (Argument argument : arguments) {
            Integer register = argument.register();
            mask |= register == null ? 0 : 1L << register;
        }
        return mask;
    }
}
