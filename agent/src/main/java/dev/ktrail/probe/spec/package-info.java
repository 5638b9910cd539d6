/** A probe as it was typed, before anything is looked up. */
@NullMarked
package dev.ktrail.probe.spec;

import org.jspecify.annotations.NullMarked;
