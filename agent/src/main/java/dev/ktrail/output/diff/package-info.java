/** Prints the answer of diff. */
@NullMarked
package dev.ktrail.output.diff;

import org.jspecify.annotations.NullMarked;
