/** Checks all of the kernel's code and read-only data: against the vendor's files or, failing those, a first reading. */
@NullMarked
package dev.ktrail.inventory.code;

import org.jspecify.annotations.NullMarked;
