package dev.ktrail.ship.otlp;

import dev.ktrail.format.UsageException;
import io.opentelemetry.common.ComponentLoader;
import io.opentelemetry.exporter.otlp.internal.OtlpLogRecordExporterProvider;
import io.opentelemetry.sdk.autoconfigure.ResourceConfiguration;
import io.opentelemetry.sdk.autoconfigure.spi.ConfigProperties;
import io.opentelemetry.sdk.autoconfigure.spi.ConfigurationException;
import io.opentelemetry.sdk.autoconfigure.spi.internal.DefaultConfigProperties;
import io.opentelemetry.sdk.logs.export.LogRecordExporter;
import io.opentelemetry.sdk.resources.Resource;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Map;
import java.util.function.Supplier;

/** The receiver's URL, and what OpenTelemetry's environment variables say of the rest. */
final class ExporterSettings {
    private static final String LOGS_PATH = "/v1/logs";
    private static final int MAX_PORT = 65_535;

    private final String endpoint;
    private final ConfigProperties properties;

    ExporterSettings(String url) {
        endpoint = endpoint(url);
        properties = DefaultConfigProperties.create(
                        Map.of(), ComponentLoader.forClassLoader(ExporterSettings.class.getClassLoader()))
                .withOverrides(Map.of(
                        "otel.exporter.otlp.logs.endpoint",
                        endpoint,
                        "otel.exporter.otlp.logs.protocol",
                        "http/protobuf"));
    }

    String endpoint() {
        return endpoint;
    }

    /** Reads the certificates anew. */
    LogRecordExporter exporter() {
        return checked(() -> new OtlpLogRecordExporterProvider().createExporter(properties));
    }

    /** What a host's records have in common. The environment may add to it, and overrides it. */
    Resource resource(String host) {
        return Resource.builder()
                .put("service.name", "ktrail")
                .put("host.name", host)
                .build()
                .merge(checked(() -> ResourceConfiguration.createEnvironmentResource(properties)));
    }

    private static <T> T checked(Supplier<T> reading) {
        try {
            return reading.get();
        } catch (ConfigurationException | IllegalArgumentException | IllegalStateException e) {
            throw new UsageException("the OpenTelemetry library refuses its settings: " + e.getMessage()
                    + "; correct the OTEL_ variables. Certificates are PEM, and a key is unencrypted PKCS#8");
        }
    }

    /** No message quotes the URL, in case it has a secret. */
    private static String endpoint(String url) {
        URI parsed;
        try {
            parsed = new URI(url);
        } catch (URISyntaxException e) {
            throw notAUrl();
        }
        if (!url.matches("https?://.*") || parsed.getHost() == null || parsed.getPort() > MAX_PORT) {
            throw notAUrl();
        }
        if (parsed.getUserInfo() != null || parsed.getQuery() != null || parsed.getFragment() != null) {
            throw new UsageException("the URL after otlp: has a user, a query or a fragment; leave it out, and put"
                    + " credentials in OTEL_EXPORTER_OTLP_HEADERS");
        }
        String base = url.replaceFirst("/+$", "");
        return base.endsWith(LOGS_PATH) ? base : base + LOGS_PATH;
    }

    private static UsageException notAUrl() {
        return new UsageException(
                "otlp: takes an HTTP URL; write --to otlp:http://HOST:4318 or otlp:https://HOST:4318");
    }
}
