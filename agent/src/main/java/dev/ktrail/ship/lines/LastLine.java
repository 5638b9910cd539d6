package dev.ktrail.ship.lines;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** What follows a file's last line break: nothing, unless a crash or a full disk tore a line. */
record LastLine(byte[] bytes, long start) {
    private static final int FIRST_LOOK_BYTES = 1;

    /** More than any message. */
    private static final int MAX_BYTES = 4 << 20;

    private static final byte[] MESSAGE_START = "{\"host\":".getBytes(StandardCharsets.US_ASCII);

    static LastLine of(FileChannel file) throws IOException {
        LastLine line = within(file, FIRST_LOOK_BYTES);
        return line.isEmpty() ? line : within(file, MAX_BYTES);
    }

    boolean isEmpty() {
        return bytes.length == 0;
    }

    boolean isStartOf(byte[] json) {
        return startsWith(json, bytes);
    }

    /** Whether it is part of a message, or the zeros that a power cut leaves in place of some. */
    boolean isTornMessage() {
        return bytes.length < MAX_BYTES && (bytes[0] == 0 || (startsWith(bytes, MESSAGE_START) && !isWholeJson()));
    }

    private boolean isWholeJson() {
        try (JsonParser parser = new JsonFactory().createParser(bytes)) {
            parser.nextToken();
            parser.skipChildren();
            return true;
        } catch (IOException torn) {
            return false;
        }
    }

    private static boolean startsWith(byte[] whole, byte[] part) {
        return whole.length >= part.length && Arrays.equals(whole, 0, part.length, part, 0, part.length);
    }

    private static LastLine within(FileChannel file, int lastBytes) throws IOException {
        long size = file.size();
        long from = Math.max(0, size - lastBytes);
        ByteBuffer end = ByteBuffer.allocate((int) (size - from));
        int read = 0;
        while (end.hasRemaining() && read >= 0) {
            read = file.read(end, from + end.position());
        }
        int start = end.position();
        while (start > 0 && end.get(start - 1) != '\n') {
            start--;
        }
        return new LastLine(Arrays.copyOfRange(end.array(), start, end.position()), from + start);
    }
}
