package dev.ktrail.output.metrics;

import dev.ktrail.format.UsageException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where to serve HTTP.
 *
 * @param host an IP address or a name; empty for every interface
 * @param port 0 lets the kernel choose
 */
public record ListenAddress(String host, int port) {
    private static final String LOOPBACK = "127.0.0.1";
    private static final int LAST_PORT = 65_535;
    private static final Pattern NOTATION =
            Pattern.compile("(?:(?:\\[([0-9A-Fa-f.]*:[0-9A-Fa-f:.]*(?:%[\\w.-]+)?)]|([\\w.-]*)):)?(\\d{1,5})");

    /** Parses {@code HOST:PORT}, {@code [::1]:PORT}, {@code :PORT} (every interface) or {@code PORT} (loopback). */
    public static ListenAddress parse(String text) {
        Matcher parts = NOTATION.matcher(text.strip());
        if (!parts.matches() || Integer.parseInt(parts.group(3)) > LAST_PORT) {
            throw new UsageException("'" + text + "' is not an address to listen on; write HOST:PORT, such as"
                    + " 127.0.0.1:9977, [::1]:9977 or :9977 for every interface, with a port up to " + LAST_PORT);
        }
        String host = parts.group(1) != null ? parts.group(1) : parts.group(2);
        boolean loopback = host == null || host.equalsIgnoreCase("localhost");
        return new ListenAddress(loopback ? LOOPBACK : host, Integer.parseInt(parts.group(3)));
    }

    /** Asks the resolver only if the host is a name. */
    public InetSocketAddress resolve() throws UnknownHostException {
        return host.isEmpty() ? new InetSocketAddress(port) : new InetSocketAddress(InetAddress.getByName(host), port);
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
