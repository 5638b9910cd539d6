package dev.ktrail.cli.read;

import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.cli.terminal.ExitStatus;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.inventory.vendor.VendorFiles;
import dev.ktrail.model.text.TextMismatch;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.Out;
import dev.ktrail.output.text.VerifyOutput;
import dev.ktrail.query.Verification;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "verify",
        description =
                "Compare the running kernel with its vendor's files, and with a recording of this boot if one is given.")
public final class VerifyCommand implements Callable<Integer> {
    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "REC",
            description = "A recording directory. It stands in where there is no file.")
    private @Nullable Path rec;

    @Option(
            names = "--kernel-image",
            paramLabel = "FILE",
            description = "The running kernel's vmlinuz (default: found in /boot).")
    private @Nullable Path image;

    @Option(
            names = "--module-dir",
            paramLabel = "DIR",
            description = "A folder with .ko files, searched ahead of /lib/modules. Repeatable.")
    private List<Path> moduleFolders = new ArrayList<>();

    @Mixin
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() throws InterruptedException {
        ReadConsole console = new ReadConsole();
        Verification found = rec == null ? Verification.ofRunning(files()) : Verification.of(rec, files(), console);
        VerifyOutput output = new VerifyOutput(found.mismatches(), found.hiddenModules(), found.at(), found.regions());
        Out out = Terminal.stdout();
        GapOutput.print(out, format.get(), found.gaps());
        switch (format.get()) {
            case TEXT -> output.text(out, Terminal.colour());
            case JSON -> output.json(out);
        }
        out.flush();
        if (found.doubt() != null) {
            Terminal.say(found.doubt() + ", so no difference from the recording can be called unexplained");
        }
        if (output.bytes(TextMismatch.Cause.UNEXPLAINED) > 0
                || !found.hiddenModules().isEmpty()) {
            return ExitStatus.FOUND_TROUBLE;
        }
        for (CodeCheck.Checked part : found.regions()) {
            if (image != null && part.region() == CodeCheck.Region.TEXT && part.fileBytes() == 0) {
                throw new KtrailException("cannot use --kernel-image: "
                        + part.shortfalls().getFirst().detail());
            }
        }
        return console.status();
    }

    private VendorFiles.Given files() {
        if (image != null && !Files.isRegularFile(image)) {
            throw new KtrailException(
                    "--kernel-image " + image + " is not a file; give the vmlinuz of the running kernel");
        }
        for (Path folder : moduleFolders) {
            if (!Files.isDirectory(folder)) {
                throw new KtrailException(
                        "--module-dir " + folder + " is not a directory; give the one that holds the .ko files");
            }
        }
        return new VendorFiles.Given(image, moduleFolders);
    }
}
