/** The running recorder: its threads, and the wiring between capture, store and live output. */
@NullMarked
package dev.ktrail.daemon;

import org.jspecify.annotations.NullMarked;
