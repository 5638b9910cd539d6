package dev.ktrail.model.text;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.DamagedException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.CodeCheck.Reference;
import dev.ktrail.format.fact.DynamicCode;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.fact.EarlierText;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ModulesFound;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TextPoke;
import dev.ktrail.model.text.TextMismatch.Cause;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Kernel code at the decoder's present time: the baseline, every poke since, and whatever scans found besides. Each
 * run stands alone.
 */
public final class KernelText implements Listener {
    /** What it takes for a change to be found. */
    private static final Set<String> SCANNING =
            Set.of(Feature.KCORE, Feature.TEXT_SCAN, Feature.INVENTORY, Feature.CODE_CHECK);

    /** So many mismatches of one cause and scan are disassembled. */
    private static final int MAX_SHOWN = 200;

    private final Context context;
    private final Consumer<List<TextMismatch>> mismatches;
    private final Verdicts verdicts;
    /** A checkpoint holds only each site's last poke, so its scans can be judged only once all of it is in. */
    private final List<Runnable> afterReplay = new ArrayList<>();

    private BlindSpells coverage = new BlindSpells();
    private Consumer<Feature> findings = _ -> {};
    private Reporting reporting = new Reporting(this::found);
    private OtherText other;
    private CheckedCode checked;
    private @Nullable ImageText image;
    /** When the latest scan, or else the baseline's read, began. */
    private long lastScanNs = Long.MIN_VALUE;

    /** Those of {@link #SCANNING} that are missing. */
    private final Set<String> lacking = new HashSet<>();

    /** @param mismatches hears those of one scan or poke together, and none from a checkpoint */
    public KernelText(Context context, Consumer<List<TextMismatch>> mismatches) {
        this.context = context;
        this.mismatches = mismatches;
        this.verdicts = new Verdicts(context, this::settled);
        this.other = new OtherText(context);
        this.checked = new CheckedCode(context);
    }

    /** Has a consumer told of what the records show the kernel to have or lack, so that it can be recorded. */
    public void onFinding(Consumer<Feature> consumer) {
        findings = consumer;
    }

    /** Takes the sites of the armed kprobes from a reading that ended at {@code readNs}. */
    public void kprobesListed(Set<Long> sites, long readNs) {
        boolean whole = !context.replaying() && !coverage.incomplete() && !coverage.lostSince(lastScanNs);
        reporting.listed(sites, readNs, whole ? image : null);
    }

    /** Why no difference can be called unexplained on this kernel; empty if one can. */
    public Optional<String> doubt() {
        endReplay();
        return Optional.ofNullable(reporting.doubt());
    }

    /** The code from an address on, as far as it belongs to the same image, module or dynamic symbol. */
    public Code code(long address, int length) {
        endReplay();
        TextRegion region = image != null && image.covers(address) ? image.region() : other.regionAt(address);
        int[] present = new int[length];
        int[] original = new int[length];
        for (int i = 0; i < length; i++) {
            present[i] = region.get(address + i);
            original[i] = region.original(address + i);
        }
        return new Code(address, present, original);
    }

    /** Null unless every byte is known. */
    public byte @Nullable [] read(long address, int length) {
        byte[] bytes = readKnown(address, length);
        return bytes.length == length ? bytes : null;
    }

    /** The bytes up to the first that is unknown, and at most {@code limit} of them. */
    public byte[] readKnown(long address, int limit) {
        return code(address, limit).known(0, limit);
    }

    public @Nullable TextBaseline baseline() {
        return image == null ? null : image.baseline();
    }

    /** How many bytes are wrong for no known reason; absent where nothing looks for them, or can tell. */
    public OptionalLong unexplainedBytes() {
        endReplay();
        long count = checked.unexplainedBytes(image != null, reporting.doubt() != null)
                + (image == null
                        ? 0
                        : image.standing().expected(Cause.UNEXPLAINED).count());
        return count > 0 || (image != null && lacking.isEmpty() && reporting.doubt() == null)
                ? OptionalLong.of(count)
                : OptionalLong.empty();
    }

    /**
     * Judges a scan made after the recording was read to its end, and returns every difference that now stands between
     * the kernel image and the recorded pokes, whichever scan found it.
     *
     * @param stopped whether the recorder stopped before the scan
     */
    public List<TextMismatch> verify(TextScan scan, boolean stopped) {
        ImageText text = image;
        if (text == null) {
            throw new IllegalStateException("a scan is made against a baseline");
        }
        // The recorder's own last scan may be the newer of the two.
        boolean afterGap =
                stopped || coverage.lostSince(Math.min(lastScanNs, scan.read().fromNs()));
        weighed(text.scan(scan, afterGap)).forEach(text.standing()::add);
        checked.imposeOn(text);
        return shown(text.standing().list(context));
    }

    /** Returns all that a check made just now has found, and those of {@code standing} that lie elsewhere. */
    public List<TextMismatch> verify(CodeCheck check, List<TextMismatch> standing) {
        CheckedCode fresh = new CheckedCode(context);
        fresh.take(check, image != null);
        List<TextMismatch> found = weighed(fresh.all());
        return Stream.concat(
                        found.stream(),
                        standing.stream().filter(known -> found.stream().noneMatch(known::overlaps)))
                .sorted(Comparator.comparingLong(TextMismatch::address))
                .toList();
    }

    /** What the recorder last said that it compares; null if it has not. */
    public @Nullable CodeCheck check() {
        return checked.check();
    }

    /** The gaps since this run's start, which may have hidden changes. */
    public List<DatedGap> gaps() {
        TimeRange run = new TimeRange(context.wallNs(context.run().monoNs()) + 1, Long.MAX_VALUE);
        return context.gaps().overlapping(RecordStream.CHANGES, run).stream()
                .filter(dated ->
                        TextScan.missesPokes(dated.gap()) || dated.gap().reason() == Gap.Reason.NOT_RUNNING)
                .toList();
    }

    @Nullable
    ImageText image() {
        return image;
    }

    /** How a new run's baseline departs from this code; empty unless both are of the same. */
    public Optional<EarlierText> handOver(TextBaseline next) {
        return image != null
                        && image.baseline().address() == next.address()
                        && image.baseline().text().size() == next.text().size()
                ? Optional.of(image.handOver(next))
                : Optional.empty();
    }

    @Override
    public void runStarted(RunStarted run) {
        coverage = new BlindSpells();
        reporting = new Reporting(this::found);
        other = new OtherText(context);
        checked = new CheckedCode(context);
        image = null;
        lacking.clear();
        lastScanNs = Long.MIN_VALUE;
    }

    @Override
    public void record(PerfRecord record) {
        if (context.stream() != RecordStream.CHANGES) {
            return;
        }
        reach(context.nowNs());
        if (record.type() == RecordType.TEXT_POKE) {
            poke(TextPoke.of(record));
        } else if (record.type() == RecordType.KSYMBOL) {
            other.ksymbol(Ksymbol.of(record));
        } else if (!context.kernelSymbols().moduleChanges().isEmpty()) {
            other.modulesChanged();
        }
    }

    @Override
    public void fact(Fact fact) {
        if (context.stream() == RecordStream.CHANGES) {
            reach(context.nowNs());
        }
        if (fact instanceof TextBaseline baseline) {
            image = new ImageText(context, baseline);
            lastScanNs = baseline.read().fromNs();
            has(Feature.TEXT_SCAN, baseline.scanned());
        } else if (fact instanceof TextScan scan && image != null) {
            scan(image, scan);
        } else if (fact instanceof EarlierText earlier && image != null) {
            ImageText text = image;
            long pokedSinceNs = context.nowNs() - TextScan.MAX_AGE_NS;
            judge(text, () -> text.follow(earlier, pokedSinceNs));
        } else if (fact instanceof CodeCheck check) {
            take(check);
        } else if (fact instanceof DynamicSymbols) {
            other.listed();
        } else if (fact instanceof DynamicCode code) {
            other.read(code);
        } else if (fact instanceof ModuleTable || fact instanceof ModulesFound) {
            other.modulesChanged();
        } else if (fact instanceof Feature feature) {
            reconsider(() -> reporting.feature(feature));
            has(feature.name(), Boolean.TRUE.equals(feature.available()));
        } else if (fact instanceof Gap gap && TextScan.missesPokes(gap)) {
            coverage.add(gap, context.nowNs());
            verdicts.gap(gap);
            reporting.gap();
            other.gap();
        }
    }

    @Override
    public void advance(long monoNs) {
        // A mark that another stream brought may fall inside this stream's checkpoint.
        if (afterReplay.isEmpty()) {
            reach(monoNs);
        }
    }

    @Override
    public void runFinished() {
        reach(context.nowNs());
        verdicts.reach(Long.MAX_VALUE);
    }

    private void has(String feature, boolean available) {
        if (available) {
            lacking.remove(feature);
        } else if (SCANNING.contains(feature)) {
            lacking.add(feature);
        }
    }

    private void poke(TextPoke poke) {
        reconsider(() -> reporting.poked(poke));
        List<TextMismatch> found = image != null && image.covers(poke.address())
                ? image.poke(poke, coverage.incomplete() || coverage.lostSince(lastScanNs))
                : other.poke(poke, coverage.incomplete());
        if (!found.isEmpty()) {
            verdicts.found(found, lastScanNs);
        }
    }

    private void scan(ImageText text, TextScan scan) {
        if (context.nowNs() - scan.read().fromNs() <= TextScan.MAX_AGE_NS) {
            boolean afterGap = scan.afterGap() || coverage.lostSince(lastScanNs);
            judge(text, () -> text.scan(scan, afterGap));
            lastScanNs = scan.read().fromNs();
        }
    }

    /** A baseline that holds a wrong byte has to be known for that before a scan sees the byte put right. */
    private void take(CodeCheck check) {
        List<TextMismatch> news = checked.take(check, image != null);
        if (context.replaying()) {
            afterReplay.addFirst(this::imposed);
        } else {
            tell(Stream.concat(imposed().stream(), weighed(news).stream()).toList());
        }
    }

    private List<TextMismatch> imposed() {
        return image == null ? List.of() : checked.imposeOn(image);
    }

    private void tell(List<TextMismatch> found) {
        if (!found.isEmpty()) {
            mismatches.accept(found);
        }
    }

    private List<TextMismatch> shown(List<TextMismatch> found) {
        List<TextMismatch> all = new ArrayList<>();
        Map<Cause, Integer> counts = new EnumMap<>(Cause.class);
        for (TextMismatch mismatch : found) {
            all.add(
                    counts.merge(mismatch.cause(), 1, Integer::sum) > MAX_SHOWN
                            ? mismatch
                            : mismatch.shownAs(Disassembly.changedBy(context, this, mismatch)));
        }
        return all;
    }

    private void judge(ImageText text, Supplier<List<TextMismatch>> comparison) {
        if (context.replaying()) {
            afterReplay.add(() -> {
                weighed(comparison.get()).forEach(text.standing()::add);
                imposed();
            });
        } else {
            verdicts.found(comparison.get(), lastScanNs);
        }
    }

    private void reach(long timeNs) {
        if (context.replaying()) {
            return;
        }
        endReplay();
        reporting.reach(timeNs);
        verdicts.reach(timeNs);
        if (image != null) {
            image.recent().forgetBefore(timeNs);
        }
    }

    private void endReplay() {
        while (!context.replaying() && !afterReplay.isEmpty()) {
            try {
                afterReplay.removeFirst().run();
            } catch (DamagedException e) {
                // The journal reports the blob. What the scan would have said may yet turn up in a later one.
                long nowNs = context.nowNs();
                coverage.add(new Gap(Gap.Reason.DAMAGED, null, null, null, null, nowNs, nowNs), nowNs);
            }
        }
    }

    /** Once the kernel proves that it reports its patches, what was put down to its silence is an alarm after all. */
    private void reconsider(Runnable news) {
        boolean doubted = reporting.doubt() != null;
        news.run();
        ImageText text = image;
        if (doubted && reporting.doubt() == null && text != null) {
            judge(
                    text,
                    () -> text.standing().list(context).stream()
                            .filter(mismatch -> mismatch.cause() == Cause.UNREPORTED)
                            .map(mismatch -> mismatch.recast(Cause.UNREPORTED, Cause.UNEXPLAINED))
                            .toList());
        }
    }

    /** Calls nothing unexplained that the kernel may have done without a word. */
    private List<TextMismatch> weighed(List<TextMismatch> found) {
        ImageText text = image;
        for (TextMismatch mismatch : found) {
            if (text != null && mismatch.cause() == Cause.UNEXPLAINED && mismatch.reference() == Reference.RECORDING) {
                reporting.learn(mismatch, text);
            }
        }
        return reporting.doubt() == null
                ? found
                : found.stream()
                        .map(mismatch -> mismatch.reference() == Reference.FILE
                                ? mismatch
                                : mismatch.recast(Cause.UNEXPLAINED, Cause.UNREPORTED))
                        .toList();
    }

    private void found(Feature feature) {
        findings.accept(feature);
    }

    private void settled(List<TextMismatch> due) {
        List<TextMismatch> found = weighed(due);
        for (TextMismatch mismatch : found) {
            if (image != null && image.covers(mismatch.address())) {
                image.standing().add(mismatch);
            }
        }
        tell(shown(found));
        tell(imposed());
    }
}
