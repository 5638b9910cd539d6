package dev.ktrail.testing;

import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import java.util.ArrayList;
import java.util.List;

/** A sink for those who publish nothing but gaps. */
public final class Facts implements FactSink {
    public final List<Gap> gaps = new ArrayList<>();

    @Override
    public void publish(RecordStream stream, Fact fact) {
        gaps.add((Gap) fact);
    }

    @Override
    public Hold hold() {
        throw new UnsupportedOperationException();
    }
}
