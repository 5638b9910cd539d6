/** Prometheus metrics and the HTTP endpoint that serves them; the only package that uses Micrometer. */
@NullMarked
package dev.ktrail.output.metrics;

import org.jspecify.annotations.NullMarked;
