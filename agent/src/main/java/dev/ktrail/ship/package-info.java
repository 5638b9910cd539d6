/** Turns a recording into messages for a fleet, and keeps track of which have been delivered. */
@NullMarked
package dev.ktrail.ship;

import org.jspecify.annotations.NullMarked;
