package dev.ktrail.ship;

import dev.ktrail.output.hooks.Severity;

/**
 * One JSON object for the destination, with no line break in or after it.
 *
 * @param host Kafka's key, which keeps a host's messages in order
 * @param wallNs when what it tells happened
 */
public record Message(String host, long wallNs, Severity severity, byte[] json) {}
