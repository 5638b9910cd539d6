package dev.ktrail.journal;

import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.format.RecordStream.SAMPLES;
import static dev.ktrail.journal.Feed.MS;
import static dev.ktrail.journal.Feed.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoreFaultTest {
    @TempDir
    Path temporary;

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"filled by us", "filled by another", "full from the start", "read-only"})
    void ridesOutADiskThatIs(String fault) {
        Command.of("unshare", "--map-root-user", "--mount", ChildJvm.of(StoreFaults.class), temporary, fault)
                .run()
                .ok();
    }

    @Tag("slow")
    @Test
    void noticesAndAccountsForWhatOthersDoToItsFiles() {
        Command.of("unshare", "--map-root-user", "--mount", ChildJvm.of(Tampering.class), temporary)
                .run()
                .ok();
    }

    @Test
    void aRemovedStoreComesBackWithItsContext() {
        Path directory = temporary.resolve("rec");
        List<String> warnings = new ArrayList<>();
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory).withWarnings(warnings::add))) {
            Feed feed = new Feed(writer).start().note(SAMPLES, Feed.EVENT);
            feed.note(CHANGES, new KernelSymbolTable(Feed.randomBlob(1, 1000))).rounds(5, 10, MS);
            Command.of("rm", "-r", directory).run().ok();

            feed.rounds(3, 10, MS);
            assertThat(writer.storeUp()).isFalse();
            feed.pass(2 * SECOND).rounds(2, 10, MS);

            Heard heard = Heard.all(directory);
            assertThat(writer.storeUp()).isTrue();
            assertThat(warnings).hasSize(2).first().asString().contains("removed");
            assertThat(heard.damage).isEmpty();
            assertThat(heard.samples).hasSize(20);
            assertThat(heard.gaps(Gap.Reason.STORE_FAILED, SAMPLES))
                    .extracting(Gap::count)
                    .containsExactly(80L);
            assertThat(heard.facts(EventDefinition.class)).containsExactly(Feed.EVENT);
            assertThat(heard.facts(KernelSymbolTable.class)
                            .getFirst()
                            .kallsyms()
                            .size())
                    .isEqualTo(1000);
            assertThat(heard.repeatedPokes).isEqualTo(feed.pokes.subList(0, 8));
            heard.assertAccountsFor(SAMPLES, feed.samples);
        }
    }

    @Test
    void staysOutOfAStrangersDirectoryThatTookTheStoresPlace() throws IOException {
        Path directory = temporary.resolve("rec");
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory))) {
            Feed feed = new Feed(writer).start().rounds(1, 1, MS);
            Files.move(directory, temporary.resolve("moved"));
            Path letter = Files.createFile(Files.createDirectory(directory).resolve("letter"));

            feed.rounds(5, 1, SECOND).note(CHANGES, new RunEnded("done"));

            assertThat(writer.storeUp()).isFalse();
            assertThat(directory.toFile().list()).containsExactly("letter");
            Files.delete(letter);
        }
        Heard heard = Heard.all(directory);
        assertThat(heard.gaps(Gap.Reason.STORE_FAILED, SAMPLES))
                .extracting(Gap::count)
                .containsExactly(6L);
        assertThat(heard.notes).anyMatch(note -> note.fact() instanceof RunEnded && !note.checkpoint());
        assertThat(Heard.all(temporary.resolve("moved")).samples).hasSize(1);
    }
}
