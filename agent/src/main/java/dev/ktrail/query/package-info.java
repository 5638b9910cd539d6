/** Reads a recording through the decoder and the model, and answers questions about it. It prints nothing. */
@NullMarked
package dev.ktrail.query;

import org.jspecify.annotations.NullMarked;
