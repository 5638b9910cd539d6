package dev.ktrail.journal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What a source gave. Every read through it also checks that nothing comes from behind a mark. */
final class Heard {
    final List<RunStarted> runs = new ArrayList<>();
    final List<Long> samples = new ArrayList<>();
    final List<Long> pokes = new ArrayList<>();
    final List<Long> repeatedPokes = new ArrayList<>();
    final List<Batch.Note> notes = new ArrayList<>();
    final List<Long> marks = new ArrayList<>();
    List<BatchSource.Damage> damage = List.of();

    private long markNs = Long.MIN_VALUE;

    static Heard all(Path directory) {
        return of(directory, Recording.Query.everything());
    }

    static Heard between(Path directory, long sinceWallNs, long untilWallNs) {
        return of(directory, new Recording.Query(EnumSet.allOf(RecordStream.class), sinceWallNs, untilWallNs, false));
    }

    static Heard of(Path directory, Recording.Query query) {
        try (BatchSource source = Journal.open(directory).read(query)) {
            return new Heard().until(source, heard -> false);
        }
    }

    static BatchSource follow(Path directory) {
        return Journal.open(directory)
                .read(new Recording.Query(EnumSet.allOf(RecordStream.class), Long.MIN_VALUE, Long.MAX_VALUE, true));
    }

    /** The files of that name or suffix below a directory, in order. */
    static List<Path> files(Path directory, String suffix) {
        try (Stream<Path> all = Files.walk(directory)) {
            return all.filter(
                            path -> Files.isRegularFile(path) && path.toString().endsWith(suffix))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Heard until(BatchSource source, Predicate<Heard> done) {
        while (!done.test(this)) {
            Batch batch = source.next();
            if (batch == null) {
                break;
            }
            add(batch);
        }
        damage = source.damage();
        return this;
    }

    Heard untilMark(BatchSource source, long timeNs) {
        return until(source, heard -> heard.markNs >= timeNs);
    }

    <T extends Fact> List<T> facts(Class<T> type) {
        return notes.stream()
                .map(Batch.Note::fact)
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    List<Gap> gaps(Gap.Reason reason, RecordStream stream) {
        return facts(Gap.class).stream()
                .filter(gap -> gap.reason() == reason && gap.stream() == stream && gap.toNs() != null)
                .distinct()
                .toList();
    }

    /** Fails unless what was heard is what was given, in order, but for what the stream's gaps cover. */
    void assertAccountsFor(RecordStream stream, List<Long> given) {
        List<Long> heard = stream == RecordStream.SAMPLES ? samples : pokes;
        List<Gap> gaps =
                facts(Gap.class).stream().filter(gap -> gap.stream() == stream).toList();
        int next = 0;
        for (long time : given) {
            if (next < heard.size() && heard.get(next) == time) {
                next++;
            } else if (gaps.stream().noneMatch(gap -> covers(gap, time))) {
                throw new AssertionError("the record of " + time + " is missing, and in none of " + gaps);
            }
        }
        assertThat(next).as("records that were given").isEqualTo(heard.size());
    }

    private static boolean covers(Gap gap, long time) {
        return (gap.fromNs() == null || gap.fromNs() <= time) && gap.toNs() != null && time <= gap.toNs();
    }

    private void add(Batch batch) {
        switch (batch) {
            case Batch.RunStart start -> {
                runs.add(start.run());
                markNs = Long.MIN_VALUE;
            }
            case Batch.Mark mark -> {
                assertThat(mark.timeNs()).isGreaterThan(markNs);
                markNs = mark.timeNs();
                marks.add(markNs);
            }
            case Batch.Note note -> {
                assertThat(note.timeNs()).as("%s", note).isGreaterThanOrEqualTo(markNs);
                notes.add(note);
            }
            case Batch.Records records -> add(records);
        }
    }

    private void add(Batch.Records records) {
        assertThat(records.firstNs()).isGreaterThanOrEqualTo(markNs);
        PerfRecord record = new PerfRecord();
        for (int offset = 0; record.moveTo(records.bytes(), offset); offset += record.size()) {
            if (record.wellFormed() && record.type() == RecordType.SAMPLE) {
                samples.add(record.timeNs());
            } else if (record.wellFormed() && record.type() == RecordType.TEXT_POKE) {
                (records.checkpoint() ? repeatedPokes : pokes).add(record.timeNs());
            }
        }
    }
}
