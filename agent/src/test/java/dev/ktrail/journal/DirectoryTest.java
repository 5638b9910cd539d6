package dev.ktrail.journal;

import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.journal.Feed.MS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.UsageException;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DirectoryTest {
    @TempDir
    Path temporary;

    private Path directory;

    @BeforeEach
    void name() {
        directory = temporary.resolve("deep/rec");
    }

    @Test
    void refusesWhatIsNoRecordingAndTouchesNothing() throws IOException {
        Path letter = Files.writeString(temporary.resolve("letter"), "dear");
        Files.createDirectory(temporary.resolve("samples"));

        for (Path path : List.of(temporary, letter)) {
            assertThat(Journal.inspect(path)).isEqualTo(Journal.Content.FOREIGN);
            assertThatThrownBy(() -> JournalWriter.overwrite(Feed.settings(path)))
                    .isInstanceOf(KtrailException.class)
                    .hasMessageContainingAll(path.toString(), "name a new or empty directory");
            assertThatThrownBy(() -> Journal.open(path)).hasMessageContaining("not a ktrail recording");
        }
        assertThatThrownBy(() -> Journal.open(directory)).hasMessageContaining("no such directory");
        assertThat(temporary.toFile().list()).containsExactlyInAnyOrder("letter", "samples");
    }

    @Test
    void takesAFreshMountAndKnowsARecordingWithoutItsMarker() throws IOException {
        Files.createDirectories(directory.resolve("lost+found"));
        assertThat(Journal.inspect(directory)).isEqualTo(Journal.Content.EMPTY);
        Feed feed = record(Feed.settings(directory));

        Files.delete(directory.resolve("ktrail-format-1"));

        assertThat(Heard.all(directory).samples).isEqualTo(feed.samples);
    }

    @Test
    void overwritingDeletesTheRecordingAndNothingElse() throws IOException {
        record(Feed.settings(directory));
        Path notes = Files.writeString(directory.resolve("notes.txt"), "mine");

        try (JournalWriter writer = JournalWriter.overwrite(Feed.settings(directory))) {
            new Feed(writer).start().samples(1);
        }

        assertThat(Heard.all(directory).samples).hasSize(1);
        assertThat(directory.resolve("blobs")).isEmptyDirectory();
        assertThat(notes).hasContent("mine");
    }

    @Test
    void refusesASecondRecorderUntilTheFirstIsKilled() {
        try (Running first = Command.of(ChildJvm.of(Holder.class), directory).start()) {
            first.awaitStdout("holding");
            assertThat(Journal.isBeingRecorded(directory)).isTrue();
            assertThatThrownBy(() -> JournalWriter.overwrite(Feed.settings(directory)))
                    .hasMessageContaining("another recorder is writing to it");
            first.stop("KILL");
        }
        assertThat(Journal.isBeingRecorded(directory)).isFalse();
        record(Feed.settings(directory));
        assertThat(Heard.all(directory).runs).hasSize(2);
    }

    @Test
    void isPrivateUnlessAGroupIsNamedAlsoLater() throws IOException {
        String group = Command.of("id", "-g").run().ok().stdout().strip();
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory))) {
            new Feed(writer).start().rounds(1, 1, MS);
            assertThat(survey("%y %m")).containsExactly("d 700", "f 600");
        }

        record(Feed.settings(directory).withGroup(group));

        assertThat(survey("%y %m %G")).containsExactly("d 2750 " + group, "f 640 " + group);
        assertThatThrownBy(() -> JournalWriter.open(Feed.settings(directory).withGroup("no-such-group")))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining("'no-such-group'");
    }

    @Test
    void belongsToTheSudoUserWithoutFollowingTheirLinks() throws IOException {
        assumeTrue(Files.getAttribute(temporary, "unix:uid").equals(0), "only root can give files away");
        record(Feed.settings(directory).withOwner("4242"));
        assertThat(survey("%U")).containsExactly("4242");
        Path outside = Files.createDirectory(temporary.resolve("outside"));
        Path secret = Files.writeString(outside.resolve("secret"), "secret");
        Files.createSymbolicLink(directory.resolve("blobs/link"), secret);
        Files.createLink(directory.resolve("blobs/hard"), secret);
        Files.createSymbolicLink(directory.resolve("tasks/0000000000001-000000"), outside);
        String before = Command.of("ls", "-lnd", outside, secret).run().ok().stdout();

        record(Feed.settings(directory).withGroup("4243"));

        assertThat(Command.of("ls", "-lnd", outside, secret).run().ok().stdout())
                .isEqualTo(before);
        for (Path queue : Heard.files(directory, ".cq4")) {
            assertThat(Files.getAttribute(queue, "unix:uid")).isEqualTo(4242);
        }
    }

    @Test
    void refusesAStreamThatIsALink() throws IOException {
        JournalWriter.open(Feed.settings(directory)).close();
        Path outside = Files.createDirectory(temporary.resolve("outside"));
        Files.delete(directory.resolve("samples"));
        Files.createSymbolicLink(directory.resolve("samples"), outside);

        assertThatThrownBy(() -> record(Feed.settings(directory))).isInstanceOf(KtrailException.class);
        assertThat(outside).isEmptyDirectory();
    }

    private static Feed record(JournalSettings settings) {
        try (JournalWriter writer = JournalWriter.open(settings)) {
            return new Feed(writer)
                    .start()
                    .note(CHANGES, new KernelSymbolTable(Feed.randomBlob(1, 10)))
                    .rounds(2, 2, MS);
        }
    }

    private List<String> survey(String format) {
        return Command.of("find", directory, "-printf", format + "\\n").run().ok().lines().stream()
                .distinct()
                .sorted()
                .toList();
    }

    static final class Holder {
        private Holder() {}

        public static void main(String[] args) {
            try (JournalWriter writer = JournalWriter.open(Feed.settings(Path.of(args[0])))) {
                new Feed(writer).start().rounds(1, 1, MS);
                System.out.println("holding");
                while (!Thread.interrupted()) {
                    LockSupport.park();
                }
            }
        }
    }
}
