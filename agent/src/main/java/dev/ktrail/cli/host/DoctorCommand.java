package dev.ktrail.cli.host;

import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.cli.terminal.ExitStatus;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.daemon.config.Config;
import dev.ktrail.daemon.config.ConfigFile;
import dev.ktrail.daemon.doctor.Doctor;
import dev.ktrail.daemon.doctor.Finding;
import dev.ktrail.daemon.doctor.Finding.Status;
import dev.ktrail.format.KtrailException;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "doctor",
        description = "Try each feature on this host, and name the remedy for what does not work.",
        footer = "%nThe exit status is 1 if `ktrail record` would not start, and 2 if the configuration is wrong.")
public final class DoctorCommand implements Callable<Integer> {
    private static final String ROW = "%-8s %-20s ";
    private static final int WIDTH = 110;

    @Option(names = "--config", paramLabel = "FILE", description = "Also check this file, its store, port and probes.")
    private @Nullable Path config;

    @Option(
            names = "--passive",
            description = "Attach no probe, so that a running recorder sees no hook of ours. Probes are only resolved.")
    private boolean passive;

    @Mixin
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() {
        List<Finding> findings;
        try {
            findings = Doctor.examine(config == null ? Config.NONE : ConfigFile.read(config), passive);
        } catch (IOException e) {
            throw new KtrailException("cannot list the CPUs: " + e.getMessage() + "; mount sysfs on /sys", e);
        }
        Status worst = Collections.max(findings.stream().map(Finding::status).toList());
        Out out = Terminal.stdout();
        switch (format.get()) {
            case TEXT -> {
                findings.forEach(finding -> text(out, finding));
                out.line("");
                out.line(verdict(worst));
            }
            case JSON ->
                findings.forEach(finding -> new JsonLine(out)
                        .begin("check")
                        .string("name", finding.name())
                        .string("status", finding.status().label())
                        .string("detail", finding.detail())
                        .end());
        }
        out.flush();
        return worst == Status.FAILED ? ExitStatus.FAILED : ExitStatus.DONE;
    }

    /** Wrapped for a person; a pipe gets one line a check, for grep. */
    private static void text(Out out, Finding finding) {
        String head = ROW.formatted(finding.status().label(), finding.name());
        int room = Terminal.stdoutIsTerminal() ? WIDTH - head.length() : Integer.MAX_VALUE;
        String rest = finding.detail().replace('\n', ' ');
        while (rest.length() > room && rest.lastIndexOf(' ', room) > 0) {
            int space = rest.lastIndexOf(' ', room);
            out.name(head + rest.substring(0, space)).put('\n');
            head = ROW.formatted("", "");
            rest = rest.substring(space + 1);
        }
        out.name(head + rest).put('\n');
    }

    private static String verdict(Status worst) {
        return switch (worst) {
            case OK -> "Everything works.";
            case UNKNOWN -> "ktrail can record here. What is marked unknown could not be proved.";
            case LIMITED -> "ktrail can record here, but misses what is marked limited.";
            case FAILED -> "ktrail cannot record here until what is marked failed is mended.";
        };
    }
}
