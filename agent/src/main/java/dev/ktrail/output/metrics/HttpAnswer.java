package dev.ktrail.output.metrics;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** An HTTP response, after which the connection ends. */
record HttpAnswer(Code code, String contentType, String body) {
    enum Code {
        OK("200 OK"),
        BAD_REQUEST("400 Bad Request"),
        NOT_FOUND("404 Not Found"),
        BAD_METHOD("405 Method Not Allowed"),
        FAILED("500 Internal Server Error"),
        UNAVAILABLE("503 Service Unavailable");

        private final String line;

        Code(String line) {
            this.line = line;
        }
    }

    static HttpAnswer plain(Code code, String line) {
        return new HttpAnswer(code, "text/plain; charset=utf-8", line + "\n");
    }

    ByteBuffer encode(boolean withBody) {
        byte[] content = body.getBytes(StandardCharsets.UTF_8);
        byte[] head = ("HTTP/1.1 " + code.line + "\r\nContent-Type: " + contentType + "\r\nContent-Length: "
                        + content.length + "\r\nAllow: GET, HEAD\r\nConnection: close\r\n\r\n")
                .getBytes(StandardCharsets.US_ASCII);
        int sent = withBody ? content.length : 0;
        return ByteBuffer.allocate(head.length + sent)
                .put(head)
                .put(content, 0, sent)
                .flip();
    }
}
