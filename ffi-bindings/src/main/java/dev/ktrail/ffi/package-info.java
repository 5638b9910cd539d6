/** The errno-aware call layer over jextract's output. */
@NullMarked
package dev.ktrail.ffi;

import org.jspecify.annotations.NullMarked;
