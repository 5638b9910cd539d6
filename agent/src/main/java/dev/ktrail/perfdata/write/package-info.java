/** Writes perf.data. */
@NullMarked
package dev.ktrail.perfdata.write;

import org.jspecify.annotations.NullMarked;
