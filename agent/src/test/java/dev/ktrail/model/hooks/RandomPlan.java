package dev.ktrail.model.hooks;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;

/** Spreads joiners over steps. Each is there at the end of at least one step, and the last step removes all. */
final class RandomPlan {
    /** The steps that no recorder sees: one before the first start, and one in each of two restarts. */
    private static final Set<Integer> UNRECORDED = Set.of(0, 2, 5);

    private static final int JOINING_STEPS = 7;
    private static final int UNRECORDED_JOINS = 3;

    /** A joiner's first move is its coming, and its second its going. */
    record Step(boolean recorded, List<Joiner> moves) {}

    private RandomPlan() {}

    static List<Step> of(List<Joiner> joiners, Random random) {
        List<Joiner> waiting = new ArrayList<>(joiners);
        List<Joiner> present = new ArrayList<>();
        List<Step> steps = new ArrayList<>();
        int recordedJoins =
                Math.ceilDiv(joiners.size() - UNRECORDED.size() * UNRECORDED_JOINS, JOINING_STEPS - UNRECORDED.size());
        while (steps.size() < JOINING_STEPS || !waiting.isEmpty()) {
            boolean recorded = !UNRECORDED.contains(steps.size());
            List<Joiner> coming = new ArrayList<>();
            List<Joiner> going = new ArrayList<>();
            for (Joiner joiner : present) {
                boolean inTheWay = waiting.stream().anyMatch(other -> contend(joiner, other));
                boolean late = steps.size() >= JOINING_STEPS - 3;
                boolean wouldDelay = waiting.stream().anyMatch(joiner::resembles);
                if ((late && (inTheWay || wouldDelay)) ? inTheWay : random.nextInt(inTheWay ? 2 : 5) == 0) {
                    going.add(joiner);
                }
            }
            present.removeAll(going);
            for (Joiner joiner : waiting) {
                // One that takes the place of its like between two readings leaves no trace.
                if (coming.size() < (recorded ? recordedJoins : UNRECORDED_JOINS)
                        && going.stream().noneMatch(joiner::resembles)
                        && present.stream().noneMatch(other -> contend(joiner, other))) {
                    coming.add(joiner);
                    present.add(joiner);
                }
            }
            waiting.removeAll(coming);
            steps.add(new Step(recorded, interleave(going, coming, random)));
        }
        Collections.shuffle(present, random);
        steps.add(new Step(true, present));
        return steps;
    }

    private static List<Joiner> interleave(List<Joiner> going, List<Joiner> coming, Random random) {
        List<Joiner> moves = new ArrayList<>(coming);
        for (Joiner joiner : going) {
            int latest = 0;
            while (latest < moves.size() && !contend(joiner, moves.get(latest))) {
                latest++;
            }
            moves.add(random.nextInt(latest + 1), joiner);
        }
        return moves;
    }

    private static boolean contend(Joiner one, Joiner other) {
        return one.slot() != null && one.slot().equals(other.slot());
    }
}
