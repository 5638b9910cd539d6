/** The numbers and encodings of perf.data that reading and writing share. */
@NullMarked
package dev.ktrail.perfdata.file;

import org.jspecify.annotations.NullMarked;
