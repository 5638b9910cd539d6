package dev.ktrail.model.hooks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.KernelStory;
import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.fact.BlobCodec;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModelState;
import dev.ktrail.format.fact.ModuleTable;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the model makes of listings that call a module hidden. */
class HiddenModulesTest {
    private static final String HIDDEN = "! module  rk is hidden  in the kernel, but not in /proc/modules";

    private final KernelStory story = new KernelStory().start();

    @Test
    void itIsToldOnceEachTimeThatItHidesAndIsNeitherUnloadedNorLoaded() {
        assertThat(count(story)).isNull();
        list(story, 0, "Live");
        assertThat(count(story)).isZero();
        list(story, 1000, "Hidden");
        list(story, 2000, "Hidden");
        assertThat(count(story)).isOne();
        list(story, 3000, "Live");
        assertThat(count(story)).isZero();
        list(story, 4000, "Hidden");

        assertThat(lines(story)).containsExactly(HIDDEN, HIDDEN);
        assertThat(Replays.json(Replays.events(story.batches(), TimeRange.ALL)))
                .contains("\"type\":\"module_hidden\"", "\"module\":\"rk\"");
        assertThat(count(story.fact(new Feature(Feature.MODULE_LIST, false, "masked"))))
                .isNull();
    }

    @Test
    void eachRunTellsOfOneThatHidBeforeIt() {
        list(story, 0, "Hidden");
        list(story.at(5000).start(), 5000, "Hidden");
        assertThat(lines(story)).filteredOn(line -> !line.startsWith("! gap")).containsExactly(HIDDEN, HIDDEN);
    }

    @Test
    void aListingThatLagsAnUnloadingDoesNotHideItAgain() {
        list(story, 0, "Hidden");
        story.at(1000).moduleFree("rk");
        list(story, 1100, "Hidden");

        assertThat(lines(story)).hasSize(2).last().asString().startsWith("- module  rk");
        assertThat(count(story)).isZero();
    }

    @Test
    void aReaderThatStartsAtACheckpointCountsItAndDoesNotTellOfItAgain() {
        list(story, 0, "Live");
        list(story, 1000, "Hidden");
        KernelStory later = new KernelStory().checkpoint(true).start();
        list(later, 1000, "Hidden");
        later.at(2000).fact(new ModelState(0, BlobCodec.encode(model(story).save()), null));
        list(later.checkpoint(false), 3000, "Hidden");

        assertThat(lines(later)).isEmpty();
        assertThat(count(later)).isOne();
    }

    private static void list(KernelStory story, long millis, String state) {
        KernelModule module =
                new KernelModule("rk", 0xffffffffc0000000L, 4096, state, "", 0, 7L, KernelStory.text(""), null);
        story.at(millis).fact(new ModuleTable(story.since(millis), List.of(module)));
    }

    private static KernelModel model(KernelStory story) {
        Context context = new Context();
        KernelModel model = new KernelModel(context);
        Runs.decode(context, model, story.batches());
        return model;
    }

    private static Integer count(KernelStory story) {
        return model(story).counts().hiddenModules();
    }

    private static List<String> lines(KernelStory story) {
        return Replays.lines(Replays.events(story.batches(), TimeRange.ALL));
    }
}
