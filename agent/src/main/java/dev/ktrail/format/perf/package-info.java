/** Layouts of the records that the kernel writes into a perf ring. */
@NullMarked
package dev.ktrail.format.perf;

import org.jspecify.annotations.NullMarked;
