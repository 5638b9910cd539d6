package dev.ktrail.probe.value;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.ValueType;
import dev.ktrail.probe.spec.Expression;
import dev.ktrail.probe.spec.ProbeSpec.Parameter;
import dev.ktrail.symbols.NearestNames;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Finds what each item of an argument list means, among the slots of a function or of a USDT probe. */
final class ListedValues {
    private final List<Slot> slots;
    private final List<Parameter> listed;
    private final Map<String, Slot> earlier = new HashMap<>();

    ListedValues(List<Slot> slots, List<Parameter> listed) {
        this.slots = slots;
        this.listed = listed;
    }

    static OptionalInt positionOf(String name) {
        return name.matches("arg\\d{1,4}") ? OptionalInt.of(Integer.parseInt(name.substring(3))) : OptionalInt.empty();
    }

    RecordedValues resolve() {
        List<ProbeValue> values = new ArrayList<>();
        for (Parameter parameter : listed) {
            values.add(valueOf(parameter, values.size()));
        }
        return new RecordedValues(
                values,
                listed.stream().anyMatch(parameter -> parameter.source() != null || parameter.type() == ValueType.STR));
    }

    private ProbeValue valueOf(Parameter parameter, int index) {
        String name = parameter.name();
        ValueType type = parameter.type();
        Expression source = parameter.source();
        Optional<Slot> named = source != null ? Optional.of(evaluate(source)) : named(name);
        Slot slot = named.orElseGet(() -> byPosition(parameter, index));
        earlier.put(name, slot);
        if (source instanceof Expression.Offset) {
            return slot.readInPlace(name, type);
        }
        ProbeValue value = slot.read(name, type);
        // Such as dfd:s32 on a system call's wrapper, whose one argument is a struct pt_regs *.
        boolean partOfPointer =
                named.isEmpty() && slot.type() == ValueType.PTR && value.type().bytes() < Long.BYTES;
        return partOfPointer ? value.unknown("at its position " + slot.described()) : value;
    }

    private Optional<Slot> named(String name) {
        Optional<Slot> declared =
                slots.stream().filter(slot -> slot.name().equals(name)).findFirst();
        OptionalInt position = positionOf(name);
        boolean ofResult =
                !slots.isEmpty() && slots.getFirst().name().equals(EventDefinition.RESULT) && slots.size() == 1;
        return declared.isPresent() || position.isEmpty() || ofResult ? declared : Optional.of(at(position.getAsInt()));
    }

    private Slot at(int position) {
        if (position >= slots.size()) {
            throw new KtrailException("it declares " + slots.size() + " arguments at most, so there is no arg"
                    + position + "; shorten the list");
        }
        return slots.get(position);
    }

    /** A position says nothing in a list that picks parameters by name, out of their order. */
    private Slot byPosition(Parameter parameter, int index) {
        boolean picking = false;
        for (int other = 0; other < listed.size(); other++) {
            Parameter item = listed.get(other);
            int position = declaredNames().indexOf(item.name());
            picking |= item.source() == null && position >= 0 && position != other;
        }
        if (picking || parameter.type() == null) {
            throw noSuch(parameter.name());
        }
        return at(index);
    }

    private Slot evaluate(Expression expression) {
        return switch (expression) {
            case Expression.Named(String name) ->
                named(name).or(() -> Optional.ofNullable(earlier.get(name))).orElseThrow(() -> noSuch(name));
            case Expression.RegisterNamed(String name) ->
                Register.slot(name)
                        .orElseThrow(() ->
                                new KtrailException("%" + name + " is no general register; write one as %di or %r8"));
            case Expression.Offset(int bytes, Expression pointer) ->
                evaluate(pointer).offset(bytes);
            case Expression.Member(Expression owner, String name) ->
                evaluate(owner).member(name);
            case Expression.Element(Expression array, int index) ->
                evaluate(array).element(index);
        };
    }

    private List<String> declaredNames() {
        return slots.stream()
                .filter(slot -> slot.cType() != null)
                .map(Slot::name)
                .toList();
    }

    private KtrailException noSuch(String name) {
        List<String> names = declaredNames();
        if (!slots.isEmpty() && slots.getFirst().name().equals(EventDefinition.RESULT)) {
            return new KtrailException(name + " is gone when the function returns; only retval is left");
        }
        return new KtrailException(
                names.isEmpty()
                        ? "nothing is known by the name " + name + ": parameters' names come from BTF, which describes"
                                + " the entry of a kernel function that is no clone. Write NAME:TYPE for the argument at"
                                + " that position in the list, or arg0, arg1 and so on"
                        : "the function has no parameter " + name + "; it has " + String.join(", ", names) + "."
                                + NearestNames.among(name, names).question());
    }
}
