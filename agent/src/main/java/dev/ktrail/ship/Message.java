package dev.ktrail.ship;

/**
 * One JSON object for the topic.
 *
 * @param host the key, which keeps a host's messages in order
 * @param wallNs when what it tells happened
 */
public record Message(String host, long wallNs, byte[] json) {}
