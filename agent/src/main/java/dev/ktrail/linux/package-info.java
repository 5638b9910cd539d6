/** Descriptors, mappings, errno, clocks and the other kernel interfaces; the only user of the bindings. */
@NullMarked
package dev.ktrail.linux;

import org.jspecify.annotations.NullMarked;
