package dev.ktrail.query;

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
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A kernel function or trampoline as it stood at some time. */
public final class DisassemblyQuery {
    private static final Pattern ADDRESS = Pattern.compile("0[xX](\\p{XDigit}{1,16})|((?i:ff)\\p{XDigit}{14})");
    private static final Pattern SYMBOL =
            Pattern.compile("(?:([^:]+):)?([^:+\\s]+)(?:\\+(?:0[xX]\\p{XDigit}+|\\d+))?(?: +\\[(.+)])?");

    /** @param listings one for each symbol of that name */
    public record Answer(List<Disassembly> listings, List<DatedGap> gaps) {}

    private final String subject;
    private final Matcher address;
    private final Matcher symbol;
    private final boolean byAddress;

    /** @param subject an address or a symbol, as the user typed it */
    public DisassemblyQuery(String subject) {
        this.subject = subject;
        address = ADDRESS.matcher(subject);
        symbol = SYMBOL.matcher(subject);
        byAddress = address.matches();
        if (!byAddress && (!symbol.matches() || subject.regionMatches(true, 0, "0x", 0, 2))) {
            throw new UsageException("'" + subject + "' is neither an address nor a symbol; write 0xffffffff81234560,"
                    + " vfs_read or dummy:dummy_setup");
        }
    }

    /** @param at null for the recording's end */
    public Answer read(Recording recording, @Nullable TimeSpec at, Replay.Watcher watcher) {
        Recording.Span span = Recordings.span(recording, false);
        long wallNs = at == null ? span.lastWallNs() : Math.min(at.resolve(span), span.lastWallNs());
        if (wallNs < span.firstWallNs()) {
            throw new KtrailException("cannot disassemble " + subject + ": the recording starts at "
                    + Instant.EPOCH.plusNanos(span.firstWallNs()) + "; choose a later --at");
        }
        Context context = new Context();
        KernelText text = new KernelText(context, _ -> {});
        new Replay(new CutRecording(recording, wallNs), watcher).changesOnly().run(context, text);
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
        return new Answer(listings, gaps);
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

    /** Empty if neither group matched. */
    private static String either(Matcher matcher, int first, int second) {
        return Objects.requireNonNullElse(matcher.group(first), Objects.requireNonNullElse(matcher.group(second), ""));
    }
}
