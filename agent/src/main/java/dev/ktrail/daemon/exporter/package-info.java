/** What a recorder tells Prometheus. */
@NullMarked
package dev.ktrail.daemon.exporter;

import org.jspecify.annotations.NullMarked;
