/** Takes stock of a whole recording. Pure. */
@NullMarked
package dev.ktrail.model.contents;

import org.jspecify.annotations.NullMarked;
