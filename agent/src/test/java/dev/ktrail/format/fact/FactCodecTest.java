package dev.ktrail.format.fact;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.format.Blob;
import dev.ktrail.format.DamagedException;
import dev.ktrail.format.RecordStream;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class FactCodecTest {
    private static final Blob BLOB = Blob.of(new byte[] {1, 2, 3});

    @Test
    void storesSnakeCaseJsonWithoutNulls() {
        Gap gap = new Gap(Gap.Reason.RING_FULL, RecordStream.SAMPLES, 1, null, 12L, -5L, null);

        assertThat(new String(FactCodec.encode(gap, blob -> {}), UTF_8))
                .isEqualTo(
                        "{\"gap\":{\"reason\":\"ring_full\",\"stream\":\"samples\",\"cpu\":1,\"count\":12,\"from_ns\":-5}}");
    }

    @ParameterizedTest
    @MethodSource("factTypes")
    void everyTypeOfFactComesBackEqual(Class<?> type) throws ReflectiveOperationException {
        Fact fact = (Fact) example(type, 1);

        assertThat(FactCodec.decode(FactCodec.encode(fact, blob -> {}), name -> BLOB))
                .isEqualTo(fact);
    }

    @Test
    void skipsWhatALaterReleaseAdded() {
        assertThat(decode("{\"novelty\":{\"a\":1}}")).isNull();
        assertThat(decode("{\"clock_pair\":{\"mono_ns\":1,\"drift\":{\"a\":[1]},\"wall_ns\":2}}"))
                .isEqualTo(new ClockPair(1, 2));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "[]",
                "{\"clock_pair\":{\"mono_ns\":1}}",
                "{\"clock_pair\":{\"mono_ns\":\"1\",\"wall_ns\":2}}",
                "{\"clock_pair\":{\"mono_ns\":1,\"wall_ns\":99999999999999999999}}",
                "{\"clock_pair\":{\"mono_ns\":1,",
                "{\"run_ended\":{\"reason\":null}}",
                "{\"gap\":{\"reason\":\"bored\"}}",
                "{\"kernel_symbol_table\":{\"kallsyms\":\"../../../../../../../../etc/shadow\"}}"
            })
    void refusesWhatIsNoWholeFact(String json) {
        assertThatThrownBy(() -> decode(json)).isInstanceOf(DamagedException.class);
    }

    static Stream<Class<?>> factTypes() {
        return leaves(Fact.class);
    }

    private static Stream<Class<?>> leaves(Class<?> type) {
        return type.isRecord()
                ? Stream.of(type)
                : Arrays.stream(type.getPermittedSubclasses()).flatMap(FactCodecTest::leaves);
    }

    /** A value with every component set, each to something different. */
    private static Object example(Type type, int seed) throws ReflectiveOperationException {
        if (type instanceof ParameterizedType list) {
            return List.of(example(list.getActualTypeArguments()[0], seed));
        }
        Class<?> plain = (Class<?>) type;
        if (plain.isRecord()) {
            RecordComponent[] components = plain.getRecordComponents();
            Object[] values = new Object[components.length];
            for (int i = 0; i < values.length; i++) {
                values[i] = example(components[i].getGenericType(), seed * 16 + i);
            }
            return plain.getConstructor(Arrays.stream(components)
                            .map(RecordComponent::getType)
                            .toArray(Class<?>[]::new))
                    .newInstance(values);
        }
        if (plain.isEnum()) {
            return plain.getEnumConstants()[seed % plain.getEnumConstants().length];
        }
        return switch (plain.getSimpleName()) {
            case "long", "Long" -> Long.MIN_VALUE + seed;
            case "int", "Integer" -> seed;
            case "boolean", "Boolean" -> seed % 2 == 0;
            case "Blob" -> BLOB;
            case "String" -> "\"é\n" + seed;
            default -> throw new AssertionError("the codec cannot store a " + plain);
        };
    }

    private static Fact decode(String json) {
        return FactCodec.decode(json.getBytes(UTF_8), name -> BLOB);
    }
}
