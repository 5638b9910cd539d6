/** Merges the stored streams back into one sequence of batches. */
@NullMarked
package dev.ktrail.journal.read;

import org.jspecify.annotations.NullMarked;
