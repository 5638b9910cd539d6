package dev.ktrail.cli;

import dev.ktrail.format.Recording;
import dev.ktrail.format.UsageException;
import dev.ktrail.journal.Journal;
import dev.ktrail.perfdata.PerfData;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --kallsyms}, for every command that takes {@code REC}. */
final class KallsymsOption {
    @Option(
            names = "--kallsyms",
            paramLabel = "FILE",
            description = "Kernel symbols for a perf.data: a copy of the recorded machine's /proc/kallsyms.")
    private @Nullable Path kallsyms;

    /** Opens a recording directory, or anything that {@code perf record} writes. */
    Recording open(Path path) {
        if (PerfData.claims(path)) {
            return PerfData.open(path, kallsyms, Terminal::say);
        }
        Recording recording = Journal.open(path);
        if (kallsyms != null) {
            throw new UsageException("--kallsyms is for perf.data, and " + path + " has its own symbols; leave it out");
        }
        return recording;
    }
}
