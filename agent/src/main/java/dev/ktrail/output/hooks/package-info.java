/** Hooks, trampolines and the timeline as text, JSON and rules. */
@NullMarked
package dev.ktrail.output.hooks;

import org.jspecify.annotations.NullMarked;
