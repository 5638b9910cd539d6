package dev.ktrail.ship.otlp;

import dev.ktrail.format.UsageException;
import dev.ktrail.ship.Destination;
import dev.ktrail.ship.Message;
import io.opentelemetry.exporter.internal.FailedExportException.HttpExportException;
import io.opentelemetry.sdk.common.CompletableResultCode;
import io.opentelemetry.sdk.common.export.HttpResponse;
import io.opentelemetry.sdk.logs.data.LogRecordData;
import io.opentelemetry.sdk.logs.export.LogRecordExporter;
import io.opentelemetry.sdk.resources.Resource;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * A receiver of OTLP logs over HTTP. The library's exporter is called directly, a request at a time: its batching
 * processor would drop what it cannot deliver.
 */
public final class OtlpDestination implements Destination {
    /** Well below the 1 MiB that proxies take by default. */
    private static final int REQUEST_BYTES = 256 << 10;

    /** The library's own time-out ends at the answer's headers. */
    private static final long PATIENCE_MINUTES = 5;

    /** It would log each failure with a stack trace. Held here, since a logger that is collected forgets its level. */
    private static final Logger LIBRARY_LOG = Logger.getLogger("io.opentelemetry");

    private final ExporterSettings settings;
    private final Map<String, Resource> resources = new HashMap<>();
    private @Nullable LogRecordExporter exporter;

    /** Checks the settings, but does not need the receiver to be up. */
    public OtlpDestination(String url) {
        LIBRARY_LOG.setLevel(Level.OFF);
        settings = new ExporterSettings(url);
        exporter = settings.exporter();
    }

    @Override
    public void deliver(List<Message> messages) {
        int acknowledged = 0;
        while (acknowledged < messages.size()) {
            List<LogRecordData> request = request(messages.subList(acknowledged, messages.size()));
            CompletableResultCode result = exporter().export(request).join(PATIENCE_MINUTES, TimeUnit.MINUTES);
            if (!result.isSuccess()) {
                close();
                throw failure(explain(result.getFailureThrowable()), acknowledged);
            }
            acknowledged += request.size();
        }
    }

    @Override
    public void close() {
        if (exporter != null) {
            exporter.shutdown();
            exporter = null;
        }
    }

    /** The first few messages. */
    private List<LogRecordData> request(List<Message> messages) {
        List<LogRecordData> request = new ArrayList<>();
        int bytes = 0;
        for (Message message : messages) {
            bytes += message.json().length;
            if (bytes > REQUEST_BYTES && !request.isEmpty()) {
                break;
            }
            request.add(new LogEntry(message, resources.computeIfAbsent(message.host(), settings::resource)));
        }
        return request;
    }

    /** A failure is followed by a new exporter, which finds a certificate that was renewed meanwhile. */
    private LogRecordExporter exporter() {
        try {
            exporter = exporter != null ? exporter : settings.exporter();
            return exporter;
        } catch (UsageException e) {
            throw failure(String.valueOf(e.getMessage()), 0);
        }
    }

    private Failure failure(String explanation, int acknowledged) {
        return new Failure("cannot ship to " + settings.endpoint() + ": " + explanation, acknowledged);
    }

    private static String explain(@Nullable Throwable error) {
        HttpResponse response = error instanceof HttpExportException failed ? failed.getResponse() : null;
        if (response != null) {
            return "it answers with HTTP status " + response.getStatusCode() + "; " + remedy(response.getStatusCode());
        }
        Throwable cause = error == null ? null : error.getCause();
        return switch (cause) {
            case null -> "it does not answer; check the receiver";
            case SSLException _ ->
                cause.getMessage()
                        + "; check that it speaks TLS, and OTEL_EXPORTER_OTLP_CERTIFICATE and the client's certificate";
            // Its message quotes the header's value.
            case IllegalArgumentException _ -> "a header is not valid in HTTP; correct OTEL_EXPORTER_OTLP_HEADERS";
            case ConnectException _ -> "cannot connect; check the name, and that a receiver is up there";
            default -> cause.getMessage() + "; check that the port takes OTLP over HTTP, as 4318 does, and not gRPC";
        };
    }

    private static String remedy(int status) {
        return switch (status) {
            case 401, 403 -> "check the credentials in OTEL_EXPORTER_OTLP_HEADERS";
            case 301, 302, 307, 308, 404, 405 -> "check the URL, and that the receiver takes logs";
            case 413 -> "let it take requests of 1 MiB";
            default -> "see the receiver's log";
        };
    }
}
