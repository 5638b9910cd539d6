package dev.ktrail.probe.user;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Programs;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;

/** Our list of bad instructions against the kernel's own verdict, for every opcode of each encoding. */
@Tag("extended")
class UprobeOpcodesIT {
    private static final List<String> LEADS = List.of("", "66", "0f", "c5f9", "c4e279", "62f17d48");
    private static final List<String> PREFIXED =
            List.of("f0ff07", "2e8b07", "3effe7", "268b07", "368b07", "648b07", "8ed0", "660f8400000000", "f30f1efa");

    /** By their bytes in hex. */
    private final Map<String, Instruction> instructions = new LinkedHashMap<>();

    UprobeOpcodesIT() {
        for (String lead : LEADS) {
            for (int opcode = 0; opcode < 256; opcode++) {
                add(lead + "%02x".formatted(opcode));
            }
        }
        PREFIXED.forEach(this::add);
    }

    private void add(String start) {
        byte[] bytes = HexFormat.of().parseHex(start + "c0" + "00".repeat(15));
        Instruction instruction = new Decoder(64, new ByteArrayCodeReader(bytes), 0).decode();
        if (!instruction.isInvalid()) {
            instructions.put(HexFormat.of().formatHex(bytes, 0, instruction.getLength()), instruction);
        }
    }

    @GuestTest
    @Kernels(value = Kernel.V5_10, portable = true)
    void agreesWithTheKernel(Guest guest) {
        Map<String, Boolean> taken = guest.sh(
                        Programs.compileC("probes/verdicts.c") + " " + String.join(" ", instructions.keySet()))
                .lines()
                .collect(Collectors.toMap(line -> line.split(" ", -1)[0], line -> line.endsWith("taken")));
        assertThat(taken).hasSize(instructions.size()).hasSizeGreaterThan(900);
        assertAgrees(taken, bytes -> Optional.of(taken.get(HexFormat.of().formatHex(bytes))));
        if (!guest.kernel().isAtLeast(Kernel.V6_1)) {
            // The table alone cannot know which of the newest instructions a kernel's decoder lacks.
            instructions.keySet().removeIf(code -> code.matches("c4e279(?:5[0-3]|d[23a]).*"));
            assertAgrees(taken, UprobeOpcodes.Verdicts.UNKNOWN);
        }
    }

    private void assertAgrees(Map<String, Boolean> taken, UprobeOpcodes.Verdicts verdicts) {
        UprobeOpcodes opcodes = new UprobeOpcodes(verdicts);
        assertThat(instructions.keySet().stream().filter(code -> {
                    String objection = opcodes.objection(
                                    instructions.get(code), HexFormat.of().parseHex(code + "00"))
                            .orElse("");
                    return taken.get(code) ? objection.contains("never fire") : objection.isEmpty();
                }))
                .isEmpty();
    }
}
