/** Prints records one by one, for decode. */
@NullMarked
package dev.ktrail.output.records;

import org.jspecify.annotations.NullMarked;
