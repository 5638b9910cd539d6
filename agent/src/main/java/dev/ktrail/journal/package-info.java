/** Stores batches in a directory of Chronicle queues, and reads them back. docs/format.md specifies the bytes. */
@NullMarked
package dev.ktrail.journal;

import org.jspecify.annotations.NullMarked;
