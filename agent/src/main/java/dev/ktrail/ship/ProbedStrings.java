package dev.ktrail.ship;

import com.fasterxml.jackson.core.JsonPointer;
import dev.ktrail.decode.Event;
import dev.ktrail.decode.Sample;
import dev.ktrail.format.fact.EventDefinition.Argument;
import dev.ktrail.format.fact.ValueType;
import dev.ktrail.model.calls.Call;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where a sample's JSON has strings that its probe read from memory. Pointers are JSON strings too, so types decide. */
final class ProbedStrings {
    private static final JsonPointer ARGUMENTS = JsonPointer.compile("/args");
    private static final JsonPointer FIELDS = JsonPointer.compile("/fields");
    private static final JsonPointer RESULT = JsonPointer.compile("/retval");

    private ProbedStrings() {}

    /** @param ended the call that a return ends, whose entry's arguments it repeats */
    static Set<JsonPointer> in(Sample sample, @Nullable Call ended) {
        Event event = sample.event();
        if (event == null) {
            return Set.of();
        }
        Set<JsonPointer> strings = new HashSet<>();
        for (Argument argument :
                (ended == null ? event : ended.entry()).definition().arguments()) {
            if (argument.type() == ValueType.STR) {
                strings.add(ARGUMENTS.appendProperty(argument.name()));
            }
        }
        event.fetchedTextFields().forEach(name -> strings.add(FIELDS.appendProperty(name)));
        Argument result = event.result();
        if (result != null && result.type() == ValueType.STR) {
            strings.add(RESULT);
        }
        return strings;
    }
}
