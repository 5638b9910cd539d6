/** Reads perf.data as a recording, and writes it. */
@NullMarked
package dev.ktrail.perfdata;

import org.jspecify.annotations.NullMarked;
