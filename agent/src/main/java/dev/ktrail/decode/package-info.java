/** Puts batches in time order and keeps the context that gives records their meaning. Pure. */
@NullMarked
package dev.ktrail.decode;

import org.jspecify.annotations.NullMarked;
