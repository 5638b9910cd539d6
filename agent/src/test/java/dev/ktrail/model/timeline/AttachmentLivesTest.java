package dev.ktrail.model.timeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.model.hooks.Capture;
import dev.ktrail.model.hooks.HooksAt;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Hook;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The lives of attachments on real kernels, beside the answers of {@code hooks --at}. */
class AttachmentLivesTest {
    @ParameterizedTest
    @ValueSource(strings = {"agents-tables", "agents-lists", "scenario-6.1", "scenario-6.12"})
    void thoseThatHoldAtATimeAreTheAttachmentsOfThatTime(String name) {
        Capture capture = Capture.of(name);
        List<AttachmentLife> lives = lives(capture.batches(), TimeRange.ALL).stream()
                .flatMap(List::stream)
                .toList();

        KernelModel model = new KernelModel(new Context());
        Map<Capture.Step, HooksAt> answers = new HashMap<>();
        capture.steps().forEach(step -> answers.put(step, new HooksAt(model, step.wallNs())));
        Runs.decode(model.context(), model, capture.batches());

        for (Capture.Step step : capture.steps()) {
            long atNs = step.wallNs();
            Stream<String> attached = answers.get(step).answer().state().hooks().stream()
                    .flatMap(hook -> hook.attachments().stream().map(one -> describe(hook, one)));

            assertThat(lives)
                    .as(step.name())
                    .filteredOn(life -> life.from().wallNs() <= atNs
                            && (atNs < life.to().wallNs() || life.stretch().stands()))
                    .map(life -> describe(life.hook(), life.attachment()))
                    .containsExactlyInAnyOrderElementsOf(attached.toList());
        }
    }

    /** The recorder of agents.sh has an entry and a return probe on each of two CPUs, and a stranger has one more. */
    @Test
    void aProbeForEachCpuIsToldAsOne() {
        Capture capture = Capture.of("agents-tables");

        assertThat(lives(
                        capture.batches(),
                        new TimeRange(Long.MIN_VALUE, capture.step("start").wallNs())))
                .filteredOn(alike -> "vfs_statfs".equals(alike.getFirst().hook().function()))
                .map(List::size)
                .containsExactlyInAnyOrder(4, 1);
    }

    private static String describe(Hook hook, Attachment one) {
        return hook.place() + " " + hook.mechanism() + " " + one.id() + " "
                + one.origin().since() + " "
                + (one.by() == null ? null : one.by().pid());
    }

    private static List<List<AttachmentLife>> lives(List<Batch> batches, TimeRange range) {
        List<List<AttachmentLife>> told = new ArrayList<>();
        KernelModel model = new KernelModel(new Context());
        HooksAt end = new HooksAt(model, range.equals(TimeRange.ALL) ? HooksAt.END : range.untilNs() - 1);
        AttachmentLives lives = new AttachmentLives(model, range, told::add);
        Runs.decode(model.context(), model, batches);
        lives.finish(end.answer().state());
        return told;
    }
}
