package dev.ktrail.model.text;

import static dev.ktrail.decode.KernelStory.MILLISECOND;
import static dev.ktrail.decode.KernelStory.NOP;
import static dev.ktrail.decode.KernelStory.TEXT;
import static dev.ktrail.decode.KernelStory.VFS_MKDIR;
import static dev.ktrail.decode.KernelStory.VFS_READ;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.decode.KernelStory;
import dev.ktrail.decode.Runs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EarlierText;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.model.hooks.EarlierRun;
import dev.ktrail.model.text.TextMismatch.Cause;
import dev.ktrail.output.text.MismatchOutput;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a scan of the live kernel means, given the pokes and gaps around it. */
class ScanTest {
    private static final String CALL = "e811223344";
    private static final long PADDING = VFS_MKDIR - 3;
    private static final String TAMPERED = "__pfx_vfs_mkdir+0xd  90 -> cc  ";

    private final byte[] live = KernelStory.image();
    private final KernelStory story = new KernelStory().start().baseline(live);

    @Test
    void reportsAChangedByteOnceAndCountsItUntilItIsPutRight() {
        poke(3000, VFS_READ, NOP, CALL);
        change(PADDING, "cc").scan(10_000).scan(20_000);
        assertThat(Played.of(story).told()).containsExactly(TAMPERED + "unexplained");
        assertThat(Played.of(story).text().unexplainedBytes()).hasValue(1);
        assertThat(Played.of(story).hex(PADDING, 1)).isEqualTo("cc");
        change(PADDING, "90").scan(30_000);
        assertThat(Played.of(story).told()).hasSize(2);
        assertThat(Played.of(story).text().unexplainedBytes()).hasValue(0);
    }

    @Test
    void findsAHookThatWasSilentlyRemoved() {
        poke(3000, VFS_READ, NOP, CALL);
        change(VFS_READ, NOP).scan(10_000);
        assertThat(Played.of(story).told()).containsExactly("vfs_read  " + CALL + " -> " + NOP + "  unexplained");
    }

    @Test
    void leavesPokesInFlightAlone() {
        change(VFS_READ, "cc");
        story.at(8500).poke(VFS_READ, NOP, CALL).at(9900).poke(VFS_MKDIR, NOP, CALL);
        TextScan scan = Played.scan(story, 10_000, change(PADDING, "cc").live, false);
        Blob unsteady = new ByteRuns().add(PADDING, KernelStory.hex("cc")).build();
        story.fact(new TextScan(scan.read(), scan.differences(), unsteady, false, 0));
        assertThat(Played.of(story).told()).isEmpty();
        assertThat(Played.of(story).hex(VFS_READ, 5)).isEqualTo(CALL);
    }

    @Test
    void aBusySiteHidesNoNeighbour() {
        poke(9500, VFS_READ, NOP, CALL);
        change(VFS_READ + 5, "c3").scan(10_000);
        assertThat(Played.of(story).told()).containsExactly("vfs_read+0x5  55 -> c3  unexplained");
    }

    @ParameterizedTest
    @CsvSource({
        "0x120, f0ff07f0, KNOWN_SILENT",
        "0x120, f0ff08, UNEXPLAINED",
        "0x121, f0, UNEXPLAINED",
        "0x107, 6548c13d1190334405, KNOWN_SILENT",
        "0x106, 6548c13c251122334405, KNOWN_SILENT",
        "0x106, 6548c13d1122334405, UNEXPLAINED",
        "0x107, 6548c13d1122334406, UNEXPLAINED"
    })
    void knowsSilentPatchesByTheirExactBytes(String offset, String bytes, Cause cause) {
        change(TEXT + Long.decode(offset), bytes).scan(10_000);
        assertThat(causes()).containsExactly(cause);
    }

    @Test
    void aGapExplainsWhatTheNextScanFindsAndNothingLater() {
        story.at(5000).gap(Gap.Reason.RING_FULL, 4000, 5000L);
        change(VFS_READ, CALL).scan(7000);
        poke(8000, VFS_READ, CALL, NOP);
        change(PADDING, "cc").scan(70_000);
        assertThat(causes()).containsExactly(Cause.DURING_GAP, Cause.UNEXPLAINED);
    }

    @Test
    void aSiteThatTheScanAfterAGapCouldNotJudgeStaysExcused() {
        story.at(5000).poke(VFS_READ, NOP, CALL).at(5200).gap(Gap.Reason.RING_FULL, 5100, 5200L);
        scan(6300).scan(70_000);
        assertThat(causes()).containsExactly(Cause.DURING_GAP);
    }

    @Test
    void aCpuThatStaysOfflineExcusesNothing() {
        story.at(5000).gap(Gap.Reason.CPU_OFFLINE, 5000, null);
        change(VFS_READ, CALL).scan(7000).change(PADDING, "cc").scan(70_000);
        assertThat(causes()).containsExactly(Cause.DURING_GAP, Cause.UNEXPLAINED);
    }

    @ParameterizedTest
    @CsvSource({"text_poke, false", "text_poke,", "kprobe_pokes, false"})
    void nothingIsUnexplainedUnlessTheKernelIsKnownToReportItsPatches(String feature, Boolean available) {
        story.fact(new Feature(feature, available, "too old"));
        change(VFS_READ, CALL).scan(7000);
        assertThat(causes()).containsExactly(Cause.UNREPORTED);
        assertThat(Played.of(story).text().unexplainedBytes()).isEmpty();
        assertThat(Played.of(story).text().doubt()).isPresent();
    }

    @Test
    void theFirstPokeTurnsWhatWasUnreportedIntoAnAlarm() {
        story.fact(new Feature("text_poke", null, "silent"));
        change(PADDING, "cc").scan(7000).poke(20_000, VFS_READ, NOP, CALL);
        assertThat(Played.of(story).told()).containsExactly(TAMPERED + "unreported", TAMPERED + "unexplained");
        assertThat(Played.of(story).text().unexplainedBytes()).hasValue(1);
    }

    @Test
    void aListedKprobeThatCameWithNoPokeShowsThatTheKernelReportsNone() {
        listKprobes(1000).change(VFS_READ + 5, "cc").scan(7000).listKprobes(7300, VFS_READ + 5);
        change(PADDING, "cc").scan(70_000);
        List<Feature> findings = new ArrayList<>();
        assertThat(Played.withHooks(story.batches(), findings::add).told())
                .containsExactly("vfs_read+0x5  55 -> cc  unreported", TAMPERED + "unreported");
        assertThat(findings).containsExactly(Feature.NO_KPROBE_POKES);
    }

    @Test
    void soDoesOneThatNoScanSaw() {
        listKprobes(1000).listKprobes(3000, VFS_READ + 5).listKprobes(4000);
        change(PADDING, "cc").scan(70_000);
        assertThat(Played.withHooks(story.batches(), _ -> {}).told()).containsExactly(TAMPERED + "unreported");
    }

    @Test
    void aKernelThatHasReportedAKprobeIsNotDoubtedForAnother() {
        listKprobes(1000).poke(2000, VFS_MKDIR + 5, "55", "cc");
        listKprobes(3000, VFS_MKDIR + 5, VFS_READ + 5).change(PADDING, "cc").scan(70_000);
        assertThat(Played.withHooks(story.batches(), _ -> {}).told()).containsExactly(TAMPERED + "unexplained");
    }

    @Test
    void aHookRemovedSilentlyFromTheSiteOfAFormerKprobeIsAnAlarm() {
        long site = VFS_READ + 0x20;
        String armed = "cc".repeat(5);
        listKprobes(1000, site).poke(2000, site, armed, NOP);
        listKprobes(2300).poke(3000, site, NOP, armed);
        change(site, NOP).scan(10_000);
        assertThat(Played.withHooks(story.batches(), _ -> {}).told())
                .containsExactly("spin_lock+0x10  " + armed + " -> " + NOP + "  unexplained");
    }

    @ParameterizedTest
    @ValueSource(longs = {3100, 20_000})
    void aKprobeMayBeListedBeforeItsPoke(long pokedMillis) {
        listKprobes(1000).listKprobes(3000, VFS_READ).poke(pokedMillis, VFS_READ, NOP, CALL);
        change(PADDING, "cc").scan(70_000);
        assertThat(Played.withHooks(story.batches(), _ -> {}).told()).containsExactly(TAMPERED + "unexplained");
    }

    @ParameterizedTest
    @ValueSource(strings = {"55", "e9", "c3"})
    void tamperingWithAListedKprobeIsStillAnAlarm(String bytes) {
        listKprobes(1000).poke(3000, VFS_READ + 5, "55", "cc");
        listKprobes(3300, VFS_READ + 5).change(VFS_READ + 5, bytes).scan(7000);
        change(VFS_READ + 5, "cc").scan(70_000);
        assertThat(Played.withHooks(story.batches(), _ -> {}).mismatches())
                .extracting(TextMismatch::cause)
                .containsExactly(Cause.UNEXPLAINED, Cause.UNEXPLAINED);
    }

    @Test
    void anInt3ThatNoListHasIsStillAnAlarm() {
        listKprobes(1000).change(VFS_READ + 5, "cc").scan(7000).listKprobes(7300);
        assertThat(Played.withHooks(story.batches(), _ -> {}).told())
                .containsExactly("vfs_read+0x5  55 -> cc  unexplained");
    }

    @ParameterizedTest
    @ValueSource(strings = {"kcore", "text_scan", "inventory"})
    void theCountIsUnknownWhileNothingLooks(String feature) {
        assertThat(Played.of(story).text().unexplainedBytes()).hasValue(0);
        story.at(5000).fact(new Feature(feature, false, "gone"));
        assertThat(Played.of(story).text().unexplainedBytes()).isEmpty();
        story.at(6000).fact(new Feature(feature, true, null));
        assertThat(Played.of(story).text().unexplainedBytes()).hasValue(0);
    }

    @Test
    void lostSamplesExcuseNothing() {
        story.at(5000).fact(new Gap(Gap.Reason.RING_FULL, RecordStream.SAMPLES, 0, null, 9L, 0L, 5000 * MILLISECOND));
        change(PADDING, "cc").scan(7000);
        assertThat(causes()).containsExactly(Cause.UNEXPLAINED);
    }

    @Test
    void verifyListsWhatTheRecorderFoundBesideWhatIsNew() {
        change(PADDING, "cc").scan(10_000).change(VFS_READ, CALL);
        Played played = Played.of(story);
        assertThat(played.text().verify(Played.scan(story, 20_000, live, false), true))
                .extracting(MismatchOutput::describe)
                .containsExactly("vfs_read  " + NOP + " -> " + CALL + "  during_gap", TAMPERED + "unexplained");
    }

    @Test
    void aRestartComparesWithTheRunBeforeAndKeepsItsAlarm() {
        poke(3000, VFS_READ, NOP, CALL);
        poke(3000, VFS_MKDIR + 5, "55", "cc");
        change(PADDING, "cc").scan(10_000).change(VFS_READ, NOP).change(VFS_MKDIR, CALL);
        TextBaseline next = new TextBaseline(story.at(50_000).since(50_000), TEXT, Blob.of(live), true);
        EarlierText earlier = earlierRun("boot-a").apply(next).orElseThrow();
        assertThat(earlierRun("boot-b").apply(next)).isEmpty();

        KernelStory alone =
                new KernelStory().at(50_000).start().fact(next).at(51_000).fact(earlier);
        assertThat(Played.of(alone).told())
                .containsExactly(
                        "vfs_read  " + CALL + " -> " + NOP + "  during_gap",
                        "vfs_mkdir  " + NOP + " -> " + CALL + "  during_gap");
        assertThat(Played.of(alone).text().unexplainedBytes()).hasValue(1);
        story.batches().addAll(alone.batches());
        assertThat(Played.of(story).told())
                .hasSize(3)
                .containsAll(Played.of(alone).told());
    }

    @Test
    void aCheckpointRebuildsTheVerdictsSilently() {
        story.checkpoint(true);
        // Of this site's two pokes, only the later is kept.
        change(VFS_READ, CALL).change(PADDING, "cc").scan(10_000);
        poke(15_000, VFS_READ, CALL, NOP);
        story.at(20_000).gap(Gap.Reason.RING_FULL, 19_000, 20_000L);
        story.fact(Played.scan(story, 22_000, change(VFS_MKDIR, CALL).live, true));
        story.checkpoint(false).at(900_000).mark();
        scan(960_000);
        Played played = Played.of(story);
        assertThat(played.told()).isEmpty();
        assertThat(played.text().verify(Played.scan(story, 970_000, live, false), false))
                .extracting(TextMismatch::address, TextMismatch::cause)
                .containsExactly(tuple(PADDING, Cause.UNEXPLAINED), tuple(VFS_MKDIR, Cause.DURING_GAP));
    }

    /** Pokes are lost only within gaps, and bytes change by stealth only well outside them. */
    @Tag("slow")
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5})
    void alarmsAreExactlyTheStealthyChangesWhateverThePaceOfMarks(int seed) {
        Random random = new Random(seed);
        List<Long> stealthy = new ArrayList<>();
        long millis = 5000;
        for (int step = 0; step < 300; step++) {
            millis += 1 + random.nextInt(random.nextInt(20) == 0 ? 200_000 : 1500);
            long site = TEXT + 0x11000 + 16L * random.nextInt(12);
            String before = HexFormat.of().formatHex(live, (int) (site - TEXT), (int) (site - TEXT) + 5);
            String after = "e8" + HexFormat.of().toHexDigits(random.nextInt());
            switch (random.nextInt(12)) {
                case 0 -> change(site, after).story.at(millis).gap(Gap.Reason.RING_FULL, millis - 1, millis);
                case 1, 2 -> scan(millis);
                case 3 -> {
                    stealthy.add(TEXT + 0x20000 + 16L * step);
                    scan(millis += 3000).change(stealthy.getLast(), "c3").scan(millis += 3000);
                    millis += 3000;
                }
                default -> poke(millis, site, before, after);
            }
            story.at(millis).mark();
        }
        scan(millis + 5000);
        Played marked = Played.of(story);
        assertThat(marked.mismatches())
                .filteredOn(mismatch -> mismatch.cause() == Cause.UNEXPLAINED)
                .extracting(TextMismatch::address)
                .isEqualTo(stealthy);
        assertThat(marked.text().read(TEXT, live.length)).isEqualTo(live);
        Played unmarked = Played.of(story.batches().stream()
                .filter(batch -> !(batch instanceof Batch.Mark))
                .toList());
        assertThat(unmarked.mismatches()).usingRecursiveComparison().isEqualTo(marked.mismatches());
    }

    private Function<TextBaseline, Optional<EarlierText>> earlierRun(String bootId) {
        long startNs = 50_000 * MILLISECOND;
        EarlierRun earlier =
                new EarlierRun(story.recording(), ((Batch.RunStart) Runs.start(bootId, startNs, startNs)).run());
        earlier.hooks();
        return earlier::text;
    }

    private List<Cause> causes() {
        return Played.of(story).mismatches().stream().map(TextMismatch::cause).toList();
    }

    private void poke(long millis, long address, String before, String after) {
        change(address, after).story.at(millis).poke(address, before, after);
    }

    private ScanTest change(long address, String bytes) {
        KernelStory.write(live, address, bytes);
        return this;
    }

    private ScanTest listKprobes(long millis, long... addresses) {
        String list = LongStream.of(addresses)
                .mapToObj(address -> "%x  k  vfs_read+0x%x    \n".formatted(address, address - VFS_READ))
                .collect(Collectors.joining());
        story.fact(new HookInventory(
                story.at(millis).since(millis),
                HookInventory.Trigger.RECORDS,
                (int) millis,
                false,
                KernelStory.text(""),
                KernelStory.text(list),
                true,
                true,
                false,
                List.of(),
                List.of(),
                null,
                null,
                null));
        return this;
    }

    private ScanTest scan(long millis) {
        story.fact(Played.scan(story, millis, live, false));
        return this;
    }
}
