/** A recording in other tools' formats. */
@NullMarked
package dev.ktrail.output.export;

import org.jspecify.annotations.NullMarked;
