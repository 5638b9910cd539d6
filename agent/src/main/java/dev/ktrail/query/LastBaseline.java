package dev.ktrail.query;

import dev.ktrail.format.Batch;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.FirstReadings;
import dev.ktrail.format.fact.TextBaseline;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the last run's baseline of kernel text, and its other first readings. It decodes no record: the pokes that explain a scan are read after it. */
final class LastBaseline {
    private static final String NOT_YET = "its recorder has not stored one; if it has just started, try again";

    private static final FirstReadings NO_READINGS = new FirstReadings(0, List.of());

    private @Nullable String bootId;
    private @Nullable TextBaseline baseline;
    private String why = NOT_YET;
    private FirstReadings readings = NO_READINGS;
    private @Nullable CodeCheck check;

    /** Always wants more. */
    boolean hear(Batch batch) {
        Fact fact = batch instanceof Batch.Note note ? note.fact() : null;
        if (batch instanceof Batch.RunStart start) {
            bootId = start.run().bootId();
            baseline = null;
            why = NOT_YET;
            readings = NO_READINGS;
            check = null;
        } else if (fact instanceof TextBaseline stored) {
            baseline = stored;
        } else if (fact instanceof FirstReadings stored) {
            readings = stored;
        } else if (fact instanceof CodeCheck latest) {
            check = latest;
        } else if (fact instanceof Feature feature && feature.name().equals(Feature.KCORE)) {
            why = Objects.requireNonNullElse(feature.detail(), NOT_YET);
        }
        return true;
    }

    FirstReadings readings() {
        return readings;
    }

    List<CodeCheck.Deviation> findings() {
        return check == null ? List.of() : check.deviations();
    }

    /** @throws KtrailException unless there is a whole one, of that boot */
    TextBaseline ofBoot(@Nullable String runningBootId) {
        if (bootId == null || !bootId.equals(runningBootId)) {
            throw new KtrailException("cannot verify: the recording does not end in the running boot, and addresses"
                    + " differ from boot to boot; run verify where it was made, before a reboot");
        }
        if (baseline == null) {
            throw new KtrailException("cannot verify: the recording has no baseline of kernel text: " + why);
        }
        if (!baseline.text().intact()) {
            throw new KtrailException("cannot verify: the baseline of kernel text, blobs/"
                    + baseline.text().name() + ", is missing or damaged; restart the recorder for a new one");
        }
        return baseline;
    }
}
