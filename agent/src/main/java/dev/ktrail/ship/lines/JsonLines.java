package dev.ktrail.ship.lines;

import dev.ktrail.ship.Message;
import java.nio.ByteBuffer;
import java.util.List;

/** Messages as the bytes of a file. */
final class JsonLines {
    private JsonLines() {}

    static ByteBuffer of(List<Message> messages) {
        ByteBuffer lines = ByteBuffer.allocate(
                messages.stream().mapToInt(message -> message.json().length + 1).sum());
        messages.forEach(message -> lines.put(message.json()).put((byte) '\n'));
        return lines.flip();
    }

    /** How many whole lines lie before the buffer's position. */
    static int written(ByteBuffer lines) {
        int count = 0;
        for (int at = 0; at < lines.position(); at++) {
            count += lines.get(at) == '\n' ? 1 : 0;
        }
        return count;
    }
}
