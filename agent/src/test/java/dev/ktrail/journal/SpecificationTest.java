package dev.ktrail.journal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.fact.Fact;
import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Facts are stored under their Java names, so a change to one is a change to the format. */
class SpecificationTest {

    @Test
    void namesEveryFactAndComponent() throws IOException {
        String page = Files.readString(Path.of("../docs/format.md"));
        String facts = page.substring(page.indexOf("## Facts"), page.indexOf("## Blobs"));

        assertThat(facts(Fact.class)).isNotEmpty().allSatisfy(fact -> {
            assertThat(facts).contains("| `" + stored(fact.getSimpleName()) + "` |");
            assertThat(components(fact).filter(name -> !facts.matches("(?s).*[`{ ]" + name + "[`,}].*")))
                    .as("components of %s that docs/format.md lacks", fact.getSimpleName())
                    .isEmpty();
        });
    }

    private static Stream<Class<?>> facts(Class<?> type) {
        return type.isRecord()
                ? Stream.of(type)
                : Stream.of(type.getPermittedSubclasses()).flatMap(SpecificationTest::facts);
    }

    private static Stream<String> components(Type type) {
        if (type instanceof ParameterizedType list) {
            return components(list.getActualTypeArguments()[0]);
        }
        RecordComponent[] parts = ((Class<?>) type).getRecordComponents();
        return Stream.ofNullable(parts)
                .flatMap(Stream::of)
                .flatMap(part -> Stream.concat(Stream.of(stored(part.getName())), components(part.getGenericType())));
    }

    private static String stored(String name) {
        return name.replaceAll("(?<=.)(?=[A-Z])", "_").toLowerCase(Locale.ROOT);
    }
}
