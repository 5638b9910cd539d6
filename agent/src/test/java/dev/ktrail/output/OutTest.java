package dev.ktrail.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Moment;
import dev.ktrail.testing.Json;
import java.time.Instant;
import java.util.function.Consumer;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;

class OutTest {

    @Property(seed = "1", tries = 3000)
    void writesNumbersAsTheJdkDoes(@ForAll long bits, @ForAll @IntRange(max = 63) int shift) {
        long value = bits >> shift;

        assertThat(text(out -> out.decimal(value))).isEqualTo(Long.toString(value));
        assertThat(text(out -> out.unsigned(value))).isEqualTo(Long.toUnsignedString(value));
        assertThat(text(out -> out.address(value))).isEqualTo("0x" + Long.toHexString(value));
    }

    @Example
    void getsEveryGroupOfDigitsRightAcrossBufferEnds() {
        StringBuilder expected = new StringBuilder();
        String actual = text(out -> {
            for (int group = 0; group < 10_000; group++) {
                out.decimal(group * 10_001L).put(' ');
                expected.append(group * 10_001L).append(' ');
            }
        });

        assertThat(actual).isEqualTo(expected.toString());
    }

    @Property(seed = "2", tries = 300)
    void writesTimesThatParseBack(@ForAll @LongRange(min = -1_000_000_000_000L) long wallNs) {
        String time = (String) Json.object(text(out -> new JsonLine(out)
                        .begin("x")
                        .at(new Moment("b", 1, wallNs, true))
                        .end()))
                .get("time");

        assertThat(time).matches("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{9}Z");
        assertThat(Instant.parse(time)).isEqualTo(Instant.EPOCH.plusNanos(wallNs));
    }

    @Property(seed = "3", tries = 500)
    void anyNameSurvivesJsonAndCannotDriveATerminal(@ForAll byte[] raw) {
        String name = new String(raw, UTF_8);
        String line =
                text(out -> new JsonLine(out).begin("x").string("name", name).end());

        assertThat(Json.object(line)).containsEntry("name", name);
        assertThat(line.stripTrailing()).doesNotContainPattern("[\\p{Cc}\\p{Cf}]");
        assertThat(text(out -> out.name(name))).doesNotContainPattern("[\\p{Cc}\\p{Cf}]");
    }

    @Example
    void spellsOutEscapesAndKeepsOrdinaryLetters() {
        String name = "\033[2Jé\n" + (char) 0x9b + (char) 0x202e;

        assertThat(text(out -> out.name(name))).isEqualTo("\\x1b[2Jé\\x0a\\x9b\\u202e");
    }

    private static String text(Consumer<Out> writer) {
        return new String(Out.render(writer), UTF_8);
    }
}
