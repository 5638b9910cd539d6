/** Kernel changes, folded so that one action is one event. */
@NullMarked
package dev.ktrail.model.timeline;

import org.jspecify.annotations.NullMarked;
