package dev.ktrail.cli.read;

import dev.ktrail.cli.options.Converters;
import dev.ktrail.cli.terminal.ExitStatus;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.format.Recording;
import dev.ktrail.format.UsageException;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.model.hooks.HooksAt;
import dev.ktrail.query.HooksQuery;
import dev.ktrail.query.TimeSpec;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code [REC] [--at TIME]}: the kernel whose hooks a command shows. */
final class StateOptions {
    /** The features without which hooks or their changes go unseen or unnamed. */
    private static final Set<String> NEEDED = Set.of(
            Feature.TEXT_POKE,
            Feature.KPROBE_POKES,
            Feature.INVENTORY,
            Feature.KSYMBOL,
            Feature.KALLSYMS,
            Feature.KCORE,
            Feature.TRACEFS,
            Feature.KPROBE_LIST,
            Feature.HOOK_TABLES,
            Feature.LIVEPATCH_LIST,
            Feature.MODULE_LIST);

    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "REC",
            description = RecordingArgument.HELP + " Without one, the running kernel is asked, which takes root.")
    private @Nullable Path path;

    @Option(
            names = "--at",
            paramLabel = "TIME",
            converter = Converters.ToTime.class,
            description = "The state at this time, and not at the recording's end: " + RangeOptions.TIME_HELP)
    private @Nullable TimeSpec at;

    @Mixin
    private KallsymsOption kallsyms = new KallsymsOption();

    private final HooksQuery query = new HooksQuery();
    private int status = ExitStatus.DONE;

    /** Finds the state, and says on stderr what it may lack. */
    HooksAt.Answer read() {
        HooksAt.Answer answer = path == null ? running() : recorded(kallsyms.open(path));
        sayMissing(answer.missing());
        if (!answer.state().listsFunctions()
                && answer.missing().isEmpty()
                && answer.gaps().isEmpty()) {
            Terminal.say("the recording lacks the kernel's list of hooked functions, so it shows only what pokes told");
        }
        return answer;
    }

    HooksQuery query() {
        return query;
    }

    /** The exit status that {@link #read} calls for. */
    int status() {
        return status;
    }

    static void sayMissing(Collection<Feature> features) {
        sayMissing(features, Terminal::say);
    }

    static void sayMissing(Collection<Feature> features, Consumer<String> say) {
        for (Feature feature : features) {
            if (NEEDED.contains(feature.name()) && Boolean.FALSE.equals(feature.available())) {
                say.accept("no " + feature.name() + (feature.detail() == null ? "" : ": " + feature.detail()));
            }
        }
    }

    private HooksAt.Answer recorded(Recording recording) {
        ReadConsole console = new ReadConsole();
        HooksAt.Answer answer = query.recorded(recording, at, console);
        status = console.status();
        return answer;
    }

    private HooksAt.Answer running() {
        if (at != null) {
            throw new UsageException(
                    "--at needs a recording: the running kernel has no past; name REC, or leave out --at");
        }
        HooksAt.Answer answer = query.running();
        // An empty list must not pass for a kernel with no hooks.
        if (!answer.state().listsFunctions() && !answer.state().listsKprobes()) {
            status = ExitStatus.FAILED;
        }
        return answer;
    }
}
