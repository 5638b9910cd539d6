/** Compares two states of a kernel by name, and says what could not be compared. Pure. */
@NullMarked
package dev.ktrail.model.diff;

import org.jspecify.annotations.NullMarked;
