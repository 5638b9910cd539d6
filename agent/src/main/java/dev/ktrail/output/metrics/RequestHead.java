package dev.ktrail.output.metrics;

import dev.ktrail.output.metrics.HttpAnswer.Code;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** An HTTP/1 request, as it trickles in. Only the request line is kept: no header changes an answer. */
final class RequestHead {
    private final StringBuilder requestLine = new StringBuilder();
    private int lines;
    private boolean lineIsEmpty = true;

    /** Returns whether the empty line that ends the head has come. */
    boolean take(ByteBuffer bytes) {
        while (bytes.hasRemaining()) {
            char next = (char) Byte.toUnsignedInt(bytes.get());
            if (next == '\n') {
                if (!lineIsEmpty) {
                    lines++;
                } else if (lines > 0) {
                    return true;
                }
                lineIsEmpty = true;
            } else if (next != '\r') {
                lineIsEmpty = false;
                if (lines == 0) {
                    requestLine.append(next);
                }
            }
        }
        return false;
    }

    boolean wantsBody() {
        return !requestLine.toString().startsWith("HEAD ");
    }

    /** The answer of {@code routes} for the path, or a refusal. */
    CompletableFuture<HttpAnswer> route(Function<String, CompletableFuture<HttpAnswer>> routes) {
        String[] words = requestLine.toString().split(" ", -1);
        if (words.length != 3 || !words[2].startsWith("HTTP/1.")) {
            return refusal(Code.BAD_REQUEST, "only HTTP/1 is served");
        }
        if (!words[0].equals("GET") && !words[0].equals("HEAD")) {
            return refusal(Code.BAD_METHOD, "only GET and HEAD are served");
        }
        try {
            return routes.apply(String.valueOf(new URI(words[1]).getPath()));
        } catch (URISyntaxException e) {
            return refusal(Code.BAD_REQUEST, "the path is malformed");
        }
    }

    private static CompletableFuture<HttpAnswer> refusal(Code code, String why) {
        return CompletableFuture.completedFuture(HttpAnswer.plain(code, why));
    }
}
