/** Resolves kprobes, tracepoints and the function tracer. */
@NullMarked
package dev.ktrail.probe.kernel;

import org.jspecify.annotations.NullMarked;
