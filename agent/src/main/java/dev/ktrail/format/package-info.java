/** Batches, the unit in which everything travels from the kernel to the journal and the decoder. */
@NullMarked
package dev.ktrail.format;

import org.jspecify.annotations.NullMarked;
