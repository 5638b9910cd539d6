package dev.ktrail.format;

import dev.ktrail.format.fact.EarlierModel;
import dev.ktrail.format.fact.EarlierText;
import dev.ktrail.format.fact.TextBaseline;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the previous run of this boot left behind. The inventory's thread asks, in this order. */
public interface EarlierKnowledge {
    EarlierKnowledge NONE = new EarlierKnowledge() {
        @Override
        public Optional<EarlierModel> hooks() {
            return Optional.empty();
        }

        @Override
        public Optional<EarlierText> text(@Nullable TextBaseline baseline) {
            return Optional.empty();
        }
    };

    Optional<EarlierModel> hooks();

    /** How this run's baseline, if it has one, departs from the code that was last known. */
    Optional<EarlierText> text(@Nullable TextBaseline baseline);
}
