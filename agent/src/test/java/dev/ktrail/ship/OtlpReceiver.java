package dev.ktrail.ship;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import io.opentelemetry.proto.collector.logs.v1.ExportLogsServiceRequest;
import io.opentelemetry.proto.common.v1.AnyValue;
import io.opentelemetry.proto.common.v1.KeyValue;
import io.opentelemetry.proto.logs.v1.LogRecord;
import io.opentelemetry.proto.logs.v1.ResourceLogs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;

/** Takes OTLP logs over HTTP on loopback, and parses them with the classes generated from the published schema. */
final class OtlpReceiver implements AutoCloseable {
    private final HttpServer server;
    private final List<ResourceLogs> accepted = new CopyOnWriteArrayList<>();
    private volatile Headers headers;
    private volatile int status = 200;

    private OtlpReceiver(HttpServer server, int port) throws IOException {
        this.server = server;
        server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
        server.createContext("/v1/logs", this::answer);
        server.start();
    }

    static OtlpReceiver plain(int port) throws IOException {
        return new OtlpReceiver(HttpServer.create(), port);
    }

    /** Demands a client certificate. */
    static OtlpReceiver secure(int port, SSLContext tls) throws IOException {
        HttpsServer server = HttpsServer.create();
        server.setHttpsConfigurator(new HttpsConfigurator(tls) {
            @Override
            public void configure(HttpsParameters connection) {
                SSLParameters parameters = tls.getDefaultSSLParameters();
                parameters.setNeedClientAuth(true);
                connection.setSSLParameters(parameters);
            }
        });
        return new OtlpReceiver(server, port);
    }

    /** With any status but 200 it keeps nothing. */
    void answerWith(int newStatus) {
        status = newStatus;
    }

    String lastHeader(String name) {
        return headers.getFirst(name);
    }

    List<Map<String, Object>> resources() {
        return accepted.stream()
                .map(logs -> map(logs.getResource().getAttributesList()))
                .toList();
    }

    List<LogRecord> records() {
        return accepted.stream()
                .flatMap(logs -> logs.getScopeLogsList().stream())
                .flatMap(logs -> logs.getLogRecordsList().stream())
                .toList();
    }

    /** The records, put together again as JSON would parse. */
    List<Map<String, Object>> messages() {
        return records().stream()
                .map(record -> {
                    Map<String, Object> message = map(record.getAttributesList());
                    message.put("message", record.getBody().getStringValue());
                    message.put("severity", record.getSeverityText());
                    return message;
                })
                .toList();
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            ExportLogsServiceRequest request = ExportLogsServiceRequest.parseFrom(exchange.getRequestBody());
            headers = exchange.getRequestHeaders();
            int answer = status;
            if (answer == 200) {
                accepted.addAll(request.getResourceLogsList());
            }
            exchange.sendResponseHeaders(answer, -1);
        }
    }

    private static Map<String, Object> map(List<KeyValue> pairs) {
        Map<String, Object> map = new HashMap<>();
        pairs.forEach(pair -> map.put(pair.getKey(), plain(pair.getValue())));
        return map;
    }

    private static Object plain(AnyValue value) {
        return switch (value.getValueCase()) {
            case STRING_VALUE -> value.getStringValue();
            case INT_VALUE -> value.getIntValue();
            case BOOL_VALUE -> value.getBoolValue();
            case ARRAY_VALUE ->
                value.getArrayValue().getValuesList().stream()
                        .map(OtlpReceiver::plain)
                        .toList();
            case KVLIST_VALUE -> map(value.getKvlistValue().getValuesList());
            default -> null;
        };
    }
}
