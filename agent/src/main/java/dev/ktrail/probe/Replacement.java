package dev.ktrail.probe;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What became of a plan whose binary or module is no longer the one that it was made for.
 *
 * @param oldStillFires the old file lives on in the processes that run it; if false, close the old plan at once
 * @param plans everything that the plan's request resolves to now
 * @param problem why {@code plans} is empty
 */
public record Replacement(
        boolean oldStillFires,
        List<ProbePlan> plans,
        @Nullable String problem) {}
