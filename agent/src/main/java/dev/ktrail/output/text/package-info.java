/** Prints kernel code and the mismatches found in it. */
@NullMarked
package dev.ktrail.output.text;

import org.jspecify.annotations.NullMarked;
