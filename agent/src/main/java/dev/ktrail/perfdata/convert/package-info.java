/** Turns a file's records, and what it says of itself and its kernel, into batches. */
@NullMarked
package dev.ktrail.perfdata.convert;

import org.jspecify.annotations.NullMarked;
