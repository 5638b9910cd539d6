/** Kernel code over time, and the differences between it and what the kernel reported. Pure. */
@NullMarked
package dev.ktrail.model.text;

import org.jspecify.annotations.NullMarked;
