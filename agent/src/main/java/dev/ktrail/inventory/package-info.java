/** Reads /proc, sysfs, tracefs and kcore into facts: what the rings do not tell. */
@NullMarked
package dev.ktrail.inventory;

import org.jspecify.annotations.NullMarked;
