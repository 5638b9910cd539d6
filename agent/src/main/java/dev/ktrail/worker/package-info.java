/** The form that the recorder's threads share, and what becomes of one that hangs or dies. */
@NullMarked
package dev.ktrail.worker;

import org.jspecify.annotations.NullMarked;
