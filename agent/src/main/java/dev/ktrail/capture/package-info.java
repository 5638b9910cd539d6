/** Opens perf events and their rings, and drains them into batches. */
@NullMarked
package dev.ktrail.capture;

import org.jspecify.annotations.NullMarked;
