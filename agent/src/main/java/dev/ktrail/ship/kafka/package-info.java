/** Delivers messages to Kafka. Only the ship command has its classes. */
@NullMarked
package dev.ktrail.ship.kafka;

import org.jspecify.annotations.NullMarked;
