/** Resolves uprobes and USDT probes. */
@NullMarked
package dev.ktrail.probe.user;

import org.jspecify.annotations.NullMarked;
