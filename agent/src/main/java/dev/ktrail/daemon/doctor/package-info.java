/** Finds out what works on this host by trying it, and what stands in the way of the rest. */
@NullMarked
package dev.ktrail.daemon.doctor;

import org.jspecify.annotations.NullMarked;
