/** The files of a recording: their names, and what each segment holds. Nothing here writes. */
@NullMarked
package dev.ktrail.journal.segment;

import org.jspecify.annotations.NullMarked;
