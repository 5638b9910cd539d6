/** Delivery to an OpenTelemetry receiver. Its library is on the class path of {@code ship} alone. */
@NullMarked
package dev.ktrail.ship.otlp;

import org.jspecify.annotations.NullMarked;
