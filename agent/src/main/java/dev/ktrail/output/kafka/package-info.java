/** Delivers messages to Kafka. Only the ship command has its classes. */
@NullMarked
package dev.ktrail.output.kafka;

import org.jspecify.annotations.NullMarked;
