package dev.ktrail.cli.read;

import dev.ktrail.cli.terminal.ExitStatus;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.format.BatchSource;
import dev.ktrail.output.Out;
import dev.ktrail.query.Replay;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a reading command shows of its pass: a percentage once it is waited for, output as it comes, and damage. */
final class ReadConsole implements Replay.Watcher {
    private static final int MAX_DAMAGE_LINES = 20;
    private static final long DELAY_NS = 1_000_000_000;
    private static final long INTERVAL_NS = 200_000_000;
    private static final String CLEAR_LINE = "\r\033[K";

    private boolean showsProgress = Terminal.stderrIsTerminal();
    private long progressDueNs = System.nanoTime() + DELAY_NS;
    private boolean progressShown;
    private @Nullable Out streamed;
    private List<BatchSource.Damage> damage = List.of();

    /** Stdout, for a listener that prints as it goes. The pass flushes it. */
    Out stream() {
        showsProgress &= Terminal.stdoutIsFile();
        streamed = Terminal.stdout();
        return streamed;
    }

    /** What the last pass could not read. */
    List<BatchSource.Damage> damage() {
        return damage;
    }

    int status() {
        return damage.isEmpty() ? ExitStatus.DONE : ExitStatus.FOUND_TROUBLE;
    }

    @Override
    public void progress(BatchSource source) {
        if (showsProgress && System.nanoTime() - progressDueNs >= 0) {
            progressDueNs = System.nanoTime() + INTERVAL_NS;
            progressShown = true;
            System.err.print(CLEAR_LINE + "ktrail: reading, " + (int) (100 * source.progress()) + "%");
        }
    }

    @Override
    public void show() {
        if (progressShown) {
            progressShown = false;
            System.err.print(CLEAR_LINE);
        }
        if (streamed != null) {
            streamed.flush();
        }
    }

    @Override
    public void ended(List<BatchSource.Damage> found) {
        // A follower meets the same damage in every pass.
        boolean news = !found.isEmpty() && !found.equals(damage);
        damage = found;
        if (news) {
            found.stream()
                    .limit(MAX_DAMAGE_LINES)
                    .forEach(place -> Terminal.say("damage in " + place.file() + ": " + place.problem()));
            if (found.size() > MAX_DAMAGE_LINES) {
                Terminal.say("damage in " + (found.size() - MAX_DAMAGE_LINES) + " more places");
            }
            Terminal.say("the recording is damaged; all the rest was read. If it is a copy, copy it again");
        }
    }
}
