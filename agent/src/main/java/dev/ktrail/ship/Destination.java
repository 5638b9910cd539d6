package dev.ktrail.ship;

import dev.ktrail.format.KtrailException;
import java.util.List;

/** Where messages go. */
@FunctionalInterface
public interface Destination extends AutoCloseable {

    /** One attempt that failed. Sending the rest again may succeed. */
    final class Failure extends KtrailException {
        private static final long serialVersionUID = 1;

        private final int acknowledged;

        public Failure(String message, int acknowledged) {
            super(message);
            this.acknowledged = acknowledged;
        }

        /** How many of the first messages are known to have arrived. */
        int acknowledged() {
            return acknowledged;
        }
    }

    /**
     * Returns once all are acknowledged. No message arrives unless all before it have.
     *
     * @throws Failure otherwise
     */
    void deliver(List<Message> messages);

    @Override
    default void close() {}
}
