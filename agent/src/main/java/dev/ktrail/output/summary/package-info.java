/** Prints the answers of info and stats. */
@NullMarked
package dev.ktrail.output.summary;

import org.jspecify.annotations.NullMarked;
