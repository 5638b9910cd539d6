package dev.ktrail.cli.read;

import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.format.UsageException;
import dev.ktrail.model.calls.HitFilter;
import dev.ktrail.output.hooks.Words;
import dev.ktrail.symbols.Glob;
import dev.ktrail.symbols.NearestNames;
import dev.ktrail.symbols.Spellings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Option;

/** The options that pick records and probe hits. Each may be repeated; different ones must all match. */
final class HitOptions {
    @Option(names = "--pid", paramLabel = "PID", split = ",", description = "Only this process, with all its threads.")
    private List<Integer> pids = new ArrayList<>();

    @Option(names = "--comm", paramLabel = "GLOB", description = "Only threads, or processes, of this name.")
    private List<String> comms = new ArrayList<>();

    @Option(
            names = "--probe",
            paramLabel = "GLOB",
            description = "Only the hits of this probe or function, such as 'kretprobe:*' or vfs_read.")
    private List<String> probes = new ArrayList<>();

    private boolean told;

    boolean isEmpty() {
        return pids.isEmpty() && comms.isEmpty() && probes.isEmpty();
    }

    HitFilter filter(Context context) {
        if (pids.stream().anyMatch(pid -> pid < 0)) {
            throw new UsageException("--pid cannot be negative; give a process id as `ktrail decode` shows it");
        }
        return new HitFilter(
                context,
                Set.copyOf(pids),
                Spellings.comms(comms),
                probes.stream().map(Glob::of).toList());
    }

    /**
     * Adds to a listener what {@link #sayUnknownProbes} needs, at no cost if no probe is asked for.
     *
     * @param caughtUpWallNs when to say it, for a pass that may never end
     */
    Listener watching(Listener listener, Context context, HitFilter filter, long caughtUpWallNs) {
        if (probes.isEmpty()) {
            return listener;
        }
        return Listener.all(filter, listener, new Listener() {
            @Override
            public void advance(long monoNs) {
                if (!context.replaying() && context.wallNs(monoNs) >= caughtUpWallNs) {
                    sayUnknownProbes(filter);
                }
            }
        });
    }

    /** Lest a typo read as "never hit". It is said once. */
    void sayUnknownProbes(HitFilter filter) {
        if (!told) {
            told = true;
            for (Glob pattern : filter.unmatched()) {
                Terminal.say("--probe " + pattern + " matches no probe in what was read of the recording."
                        + alternatives(pattern.toString(), filter.recorded()));
            }
        }
    }

    /** The nearest names or, with none near, some that there are. */
    static String alternatives(String wanted, Collection<String> names) {
        String question = NearestNames.among(wanted, names).question();
        if (!question.isEmpty()) {
            return question;
        }
        return names.isEmpty() ? " There is none." : " There is " + Words.some(List.copyOf(names), names.size()) + ".";
    }
}
