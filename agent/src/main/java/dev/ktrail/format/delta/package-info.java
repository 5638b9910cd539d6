/** The delta coding of perf records, which the drain applies to floods and a recording stores. */
@NullMarked
package dev.ktrail.format.delta;

import org.jspecify.annotations.NullMarked;
