/** Delivery as JSON lines, to a file or to stdout. */
@NullMarked
package dev.ktrail.ship.lines;

import org.jspecify.annotations.NullMarked;
