/** Stacks, counted for flame graphs. */
@NullMarked
package dev.ktrail.model.stacks;

import org.jspecify.annotations.NullMarked;
