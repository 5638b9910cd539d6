/** Log compaction: picks the facts and records that a segment must repeat to stand alone. */
@NullMarked
package dev.ktrail.journal.checkpoint;

import org.jspecify.annotations.NullMarked;
