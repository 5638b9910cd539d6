/** The life of the probes that were asked for: attached, paused, rate-limited, replaced and removed. */
@NullMarked
package dev.ktrail.daemon.probes;

import org.jspecify.annotations.NullMarked;
