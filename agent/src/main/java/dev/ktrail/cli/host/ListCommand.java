package dev.ktrail.cli.host;

import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.cli.terminal.ExitStatus;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.format.UsageException;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.probe.ProbeCatalog;
import dev.ktrail.probe.ProbeCatalog.Listing;
import dev.ktrail.probe.ProbeCatalog.Member;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.probe.spec.ResolveOptions;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code ktrail list}. */
@Command(
        name = "list",
        description = "Show what can be probed.",
        footer = {
            "%nExamples:",
            "  ktrail list 'vfs_*'",
            "  ktrail list -v 'tracepoint:sched:*'",
            "  ktrail list 'uprobe:libc:pthread_*'",
            "  ktrail list usdt:/usr/bin/python3",
            "  ktrail list 'uprobe:./shop:shop::Cart::*'",
            "  ktrail list --pid 1234 'usdt:*'"
        })
public final class ListCommand implements Callable<Integer> {
    @Parameters(
            arity = "0..1",
            paramLabel = "PATTERN",
            description = "A probe with globs. With no kind in front, it matches tracepoints and kernel functions.")
    private String pattern = "*";

    @Option(
            names = {"-v", "--verbose"},
            description = "Show arguments, fields and mangled names. JSON always has them.")
    private boolean verbose;

    @Option(
            names = "--pid",
            paramLabel = "PID",
            description = "Find files and libraries as this process does; * is then all that it has mapped.")
    private int pid;

    @Mixin
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() {
        if (pid < 0) {
            throw new UsageException("--pid takes a process id, not " + pid);
        }
        boolean json = format.get() == OutputFormat.JSON;
        List<Listing> listings = new ProbeCatalog(new ResolveOptions(pid, null, false, false), verbose || json)
                .list(pattern, Terminal::say);
        Out out = Terminal.stdout();
        if (json) {
            listings.forEach(listing -> writeJson(new JsonLine(out), listing));
        } else {
            listings.stream()
                    .map(this::describe)
                    .distinct()
                    .forEach(line -> out.name(line).put('\n'));
        }
        out.flush();
        if (listings.isEmpty()) {
            Terminal.say("nothing matches " + pattern + (pattern.contains("*") ? "" : "; try it with * at either end"));
        }
        return ExitStatus.DONE;
    }

    private String describe(Listing listing) {
        List<Member> members = listing.members();
        if (members == null) {
            return verbose && listing.demangled() != null ? listing.shown() + "  " + listing.name() : listing.shown();
        }
        return members.stream()
                .map(member -> member.type() + (member.type().endsWith("*") ? "" : " ") + member.name())
                .collect(Collectors.joining(
                        ", ", listing.probe() + "  (", listing.result() == null ? ")" : ") -> " + listing.result()));
    }

    private static void writeJson(JsonLine line, Listing listing) {
        line.begin("probe")
                .string("probe", listing.probe())
                .string("kind", listing.kind().word())
                .string("function", listing.name())
                .string(listing.kind().isUser() ? "file" : "module", listing.object());
        if (listing.demangled() != null) {
            line.string("demangled", listing.demangled());
        }
        String key = listing.kind() == ProbeKind.TRACEPOINT ? "fields" : "args";
        List<Member> members = listing.members();
        if (members == null) {
            line.unknown(key);
        } else {
            line.beginArray(key);
            members.forEach(member -> line.beginObject(null)
                    .string("name", member.name())
                    .string("type", member.type())
                    .endObject());
            line.endArray();
        }
        line.string("returns", listing.result()).end();
    }
}
