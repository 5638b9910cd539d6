package dev.ktrail.probe.user;

import dev.ktrail.linux.Errno;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.PerfAttr;
import dev.ktrail.linux.PerfEvent;
import dev.ktrail.linux.ScratchFunction;
import java.io.IOException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Asks the running kernel whether it can probe an instruction, on a copy that is mapped here and never run. */
final class InstructionTrial implements UprobeOpcodes.Verdicts {
    private static final Set<Errno> REFUSALS = Set.of(Errno.ENOTSUPP, Errno.EOPNOTSUPP, Errno.ENOEXEC);

    private final int pmu;
    /** Closing a probe takes tens of milliseconds. */
    private final Map<String, Optional<Boolean>> answers = new HashMap<>();

    InstructionTrial(int pmu) {
        this.pmu = pmu;
    }

    @Override
    public Optional<Boolean> takes(byte[] instruction) {
        return answers.computeIfAbsent(HexFormat.of().formatHex(instruction), _ -> ask(instruction));
    }

    private Optional<Boolean> ask(byte[] instruction) {
        try (ScratchFunction copy = ScratchFunction.of(instruction)) {
            PerfEvent.open(PerfAttr.of(pmu, 0).config1(copy.path()), PerfEvent.THIS_THREAD, PerfEvent.ANY)
                    .close();
            return Optional.of(true);
        } catch (IOException e) {
            boolean refused = e instanceof ErrnoException failure && REFUSALS.contains(failure.errno());
            return refused ? Optional.of(false) : Optional.empty();
        }
    }
}
