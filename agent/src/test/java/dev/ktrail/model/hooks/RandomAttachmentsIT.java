package dev.ktrail.model.hooks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.model.hooks.RandomRun.Stop;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;

/**
 * Agents, BPF programs, users of tracefs and modules join and leave a few sites at random, across restarts of the
 * recorder. {@code -Dktrail.seed=N} plays another run. The evidence stays in agent/target/random-attachments.
 */
@Tag("extended")
@Kernels({Kernel.V6_1, Kernel.V6_12, Kernel.V7_3})
class RandomAttachmentsIT {
    private static final long SEED = Long.getLong("ktrail.seed", 1);

    @GuestTest
    void everyAttachmentHasItsOwnMakerAndAge(Kernel kernel) throws IOException {
        Path folder = Ktrail.root().resolve("agent/target/random-attachments/" + kernel + "-" + SEED);
        String title = "Linux " + kernel + ", -Dktrail.seed=" + SEED;
        System.out.println(title + ": " + folder);
        Places places = new Places(TestAgents.loader().resolve("kt_attach"));
        List<Stop> stops = play(kernel, places, folder);

        Oracles oracles = new Oracles(folder, places);
        AttachmentJudge judge = new AttachmentJudge(places);
        for (Stop stop : stops) {
            String hooks = Ktrail.run("hooks", folder.resolve("rec"), "--at", stop.time(), "--format", "json")
                    .ok()
                    .stdout();
            Files.writeString(folder.resolve(stop.folder().getFileName()).resolve("hooks.json"), hooks);
            judge.judge(
                    stop,
                    oracles.attachments(stop),
                    Oracles.opsCounts(stop),
                    Scenario.ofType(Json.lines(hooks), "hook"));
        }
        System.out.println(title + ": " + judge.summary());
        Files.write(folder.resolve("complaints"), judge.complaints());
        assertThat(String.join("\n", judge.complaints())).as(title).isEmpty();
        assertThat(judge.withNoMakerOrAge()).as(title).isLessThanOrEqualTo(judge.unknowable());
    }

    private static List<Stop> play(Kernel kernel, Places places, Path keep) throws IOException {
        Command.of("rm", "-rf", keep).run().ok();
        Files.createDirectories(keep);
        try (Guest guest = Guest.fresh(kernel).boot()) {
            Path shared = Files.createDirectory(guest.shared().resolve("run"));
            try {
                return new RandomRun(guest, shared, places).play(new Random(SEED));
            } finally {
                Files.writeString(keep.resolve("console"), guest.console());
                Command.of("cp", "-rT", shared, keep).run().ok();
            }
        }
    }
}
