package dev.ktrail.cli;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.CutRecording;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.KernelSymbols.Symbol;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Recording;
import dev.ktrail.format.UsageException;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.model.text.Disassembly;
import dev.ktrail.model.text.KernelText;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.Out;
import dev.ktrail.output.text.DisassemblyOutput;
import dev.ktrail.query.TimeSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "disasm", description = "Show a kernel function or trampoline as it stood, with its changes marked.")
final class DisasmCommand implements Callable<Integer> {
    private static final Pattern ADDRESS = Pattern.compile("0[xX](\\p{XDigit}{1,16})|((?i:ff)\\p{XDigit}{14})");
    private static final Pattern SYMBOL =
            Pattern.compile("(?:([^:]+):)?([^:+\\s]+)(?:\\+(?:0[xX]\\p{XDigit}+|\\d+))?(?: +\\[(.+)])?");

    @Mixin
    private RecordingArgument rec = new RecordingArgument();

    @Parameters(
            index = "1",
            paramLabel = "ADDRESS|SYMBOL",
            description = "0xffffffff81234560, vfs_read, or dummy:dummy_setup for a module's.")
    private String subject = "";

    @Option(
            names = "--at",
            paramLabel = "TIME",
            converter = Converters.ToTime.class,
            description = "The time, instead of the recording's end: " + RangeOptions.TIME_HELP)
    private @Nullable TimeSpec at;

    @Mixin
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() {
        Matcher address = ADDRESS.matcher(subject);
        Matcher symbol = SYMBOL.matcher(subject);
        boolean byAddress = address.matches();
        if (!byAddress && (!symbol.matches() || subject.regionMatches(true, 0, "0x", 0, 2))) {
            throw new UsageException("'" + subject + "' is neither an address nor a symbol; write 0xffffffff81234560,"
                    + " vfs_read or dummy:dummy_setup");
        }
        Recording recording = rec.open();
        Recording.Span span = RangeOptions.span(recording, false);
        long wallNs = at == null ? span.lastWallNs() : Math.min(at.resolve(span), span.lastWallNs());
        if (wallNs < span.firstWallNs()) {
            throw new KtrailException("cannot disassemble " + subject + ": the recording starts at "
                    + Instant.EPOCH.plusNanos(span.firstWallNs()) + "; choose a later --at");
        }
        Context context = new Context();
        KernelText text = new KernelText(context, _ -> {});
        int status =
                new Replay(new CutRecording(recording, wallNs)).changesOnly().run(context, text);
        List<Disassembly> listings = byAddress
                ? List.of(Disassembly.around(context, text, Long.parseUnsignedLong(either(address, 1, 2), 16)))
                : symbols(context, either(symbol, 1, 3), symbol.group(2)).stream()
                        .map(found -> Disassembly.of(context, text, found))
                        .toList();
        if (listings.stream().noneMatch(Disassembly::anyKnown)) {
            throw new KtrailException("cannot disassemble " + subject + ": " + whyUnknown(text));
        }
        List<DatedGap> gaps = new ArrayList<>(text.gaps());
        if (at != null && at.resolve(span) > span.lastWallNs()) {
            gaps.add(context.dated(new Gap(Gap.Reason.NOT_RUNNING, null, null, null, null, context.nowNs(), null)));
        }
        print(listings, gaps);
        return status;
    }

    private List<Symbol> symbols(Context context, String module, String name) {
        List<Symbol> found = context.kernelSymbols().named(name).stream()
                .filter(symbol -> module.isEmpty()
                        || module.replace('-', '_').equals(Objects.requireNonNullElse(symbol.module(), "vmlinux")))
                .toList();
        if (found.isEmpty()) {
            throw new KtrailException("cannot disassemble " + subject + ": the recording has no such symbol at that"
                    + " time; check the name, or give --at a time when its module or trampoline existed");
        }
        if (found.getFirst().address() == 0) {
            throw new KtrailException("cannot disassemble " + subject + ": the kernel hid its addresses from the"
                    + " recorder; give an address, or record with CAP_SYSLOG and kernel.kptr_restrict below 2");
        }
        return found;
    }

    private static String whyUnknown(KernelText text) {
        return text.baseline() == null
                ? "the recording has only poked bytes, and none there; record where /proc/kcore is readable"
                : "the recording has no code there at that time. It holds the kernel image, trampolines, poked bytes and"
                        + " some modules and BPF programs; check the address, or --at";
    }

    private void print(List<Disassembly> listings, List<DatedGap> gaps) {
        Out out = Terminal.stdout();
        DisassemblyOutput output = new DisassemblyOutput(out, Terminal.colour());
        for (int index = 0; index < listings.size(); index++) {
            switch (format.get()) {
                case TEXT -> {
                    out.put(index == 0 ? "" : "\n");
                    output.text(listings.get(index));
                }
                case JSON -> output.json(listings.get(index));
            }
        }
        GapOutput.print(out, format.get(), gaps);
        out.flush();
    }

    /** Empty if neither group matched. */
    private static String either(Matcher matcher, int first, int second) {
        return Objects.requireNonNullElse(matcher.group(first), Objects.requireNonNullElse(matcher.group(second), ""));
    }
}
