/** Reads perf.data as a recording: its files, pipes, header and records. */
@NullMarked
package dev.ktrail.perfdata;

import org.jspecify.annotations.NullMarked;
