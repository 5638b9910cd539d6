/** Turns what an operator types, such as {@code kprobe:vfs_read}, into what the kernel must be asked. */
@NullMarked
package dev.ktrail.probe;

import org.jspecify.annotations.NullMarked;
