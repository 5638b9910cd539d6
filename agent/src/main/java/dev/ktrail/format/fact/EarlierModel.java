package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;
import java.util.List;

/**
 * What the previous run of this boot knew of hooks at its end, in the form of a {@link ModelState}. It precedes the
 * baseline, which is compared with it.
 *
 * @param processes those that it names, and did not know to have exited
 */
public record EarlierModel(long asOfNs, Blob state, List<Integer> processes) implements KernelFact {}
