/** Finds the files that probes and stacks refer to, as the traced process sees them, and the kernel's own. */
@NullMarked
package dev.ktrail.probe.files;

import org.jspecify.annotations.NullMarked;
