package dev.ktrail.cli.read;

import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.decode.Context;
import dev.ktrail.format.Recording;
import dev.ktrail.model.contents.Contents;
import dev.ktrail.output.Out;
import dev.ktrail.output.summary.InfoOutput;
import dev.ktrail.query.Replay;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "info", description = "Check a recording and show its host, span, counts, loss, gaps and damage.")
public final class InfoCommand implements Callable<Integer> {
    @Mixin
    private RecordingArgument rec = new RecordingArgument();

    @Mixin
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() {
        Recording recording = rec.open();
        Context context = new Context();
        Contents contents = new Contents(context);
        ReadConsole console = new ReadConsole();
        new Replay(recording, console).run(context, contents);
        InfoOutput info = new InfoOutput(context, contents, console.damage(), recording.bytes());
        Out out = Terminal.stdout();
        switch (format.get()) {
            case TEXT -> info.text(out);
            case JSON -> info.json(out);
        }
        out.flush();
        return console.status();
    }
}
