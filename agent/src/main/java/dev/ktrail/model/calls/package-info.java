/** Pairs entries with returns, and sums up probe hits. Pure. */
@NullMarked
package dev.ktrail.model.calls;

import org.jspecify.annotations.NullMarked;
