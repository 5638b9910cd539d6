package dev.ktrail.output.metrics;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Serves one request a connection, on one thread that never blocks on a client and sleeps while there is none.
 *
 * <p>When it is full, the connection that has waited longest makes room. The JDK's server turns the newcomer away
 * instead, and has no way to close a silent connection, so whoever fills it shuts everyone out.
 */
final class HttpLoop implements AutoCloseable {
    private static final int BACKLOG = 1024;
    private static final int MAX_REQUEST_BYTES = 16 << 10;
    private static final long ACCEPT_RETRY_NS = TimeUnit.MILLISECONDS.toNanos(100);

    /** @param connections how many may be sending, and how many more may be receiving */
    record Limits(int connections, Duration toSend, Duration toReceive) {}

    private final ServerSocketChannel listener;
    private final Selector selector;
    private final Function<String, CompletableFuture<HttpAnswer>> routes;
    private final ByteBuffer input = ByteBuffer.allocate(MAX_REQUEST_BYTES);

    // Apart, so that a crowd that asks for nothing cannot displace a client that has asked.
    private final Room sending;
    private final Room receiving;

    private final Thread thread =
            Thread.ofPlatform().name("ktrail-http").daemon().unstarted(this::run);
    private volatile boolean closed;

    private HttpLoop(
            ServerSocketChannel listener, Limits limits, Function<String, CompletableFuture<HttpAnswer>> routes)
            throws IOException {
        this.listener = listener;
        this.selector = Selector.open();
        this.routes = routes;
        this.sending = new Room(limits.connections(), limits.toSend());
        this.receiving = new Room(limits.connections(), limits.toReceive());
        listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
    }

    /** @param routes from a path to its answer, which is cancelled if the client is dropped; it must not block */
    static HttpLoop start(
            InetSocketAddress address, Limits limits, Function<String, CompletableFuture<HttpAnswer>> routes)
            throws IOException {
        ServerSocketChannel listener = ServerSocketChannel.open();
        try {
            HttpLoop loop = new HttpLoop(listener.bind(address, BACKLOG), limits, routes);
            loop.thread.start();
            return loop;
        } catch (IOException e) {
            listener.close();
            throw e;
        }
    }

    int port() {
        return listener.socket().getLocalPort();
    }

    private void run() {
        try (listener;
                selector) {
            while (!closed) {
                long waitNs = Math.min(sending.expire(), receiving.expire());
                selector.select(waitNs == Long.MAX_VALUE ? 0 : TimeUnit.NANOSECONDS.toMillis(waitNs) + 1);
                boolean knocking = selector.selectedKeys().remove(listener.keyFor(selector));
                for (SelectionKey key : selector.selectedKeys()) {
                    if (key.isValid() && key.attachment() instanceof Connection connection) {
                        connection.step();
                    }
                }
                selector.selectedKeys().clear();
                // One a turn, and last: those inside are heard before they can be displaced.
                if (knocking) {
                    accept();
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            sending.clear();
            receiving.clear();
        }
    }

    private void accept() {
        SocketChannel channel = null;
        try {
            channel = listener.accept();
            if (channel != null) {
                channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
                sending.admit(new Connection(channel));
            }
        } catch (IOException e) {
            // Most likely EMFILE, which leaves the listener readable.
            closeQuietly(channel);
            sending.clear();
            LockSupport.parkNanos(ACCEPT_RETRY_NS);
        }
    }

    private static void closeQuietly(@Nullable Closeable socket) {
        try {
            if (socket != null) {
                socket.close();
            }
        } catch (IOException ignored) {
            // The descriptor is released all the same.
        }
    }

    /** Returns once the port is free. */
    @Override
    public void close() {
        closed = true;
        selector.wakeup();
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Connections in the order of their arrival, and so of their deadlines. */
    private static final class Room {
        private final SequencedMap<Connection, Long> deadlines = new LinkedHashMap<>();
        private final int capacity;
        private final Duration patience;

        Room(int capacity, Duration patience) {
            this.capacity = capacity;
            this.patience = patience;
        }

        void admit(Connection connection) {
            if (deadlines.size() == capacity) {
                deadlines.firstEntry().getKey().drop();
            }
            deadlines.put(connection, System.nanoTime() + patience.toNanos());
        }

        void remove(Connection connection) {
            deadlines.remove(connection);
        }

        /** Drops the overdue, and returns the nanoseconds until the next is. */
        long expire() {
            while (!deadlines.isEmpty()) {
                long leftNs = deadlines.firstEntry().getValue() - System.nanoTime();
                if (leftNs > 0) {
                    return leftNs;
                }
                deadlines.firstEntry().getKey().drop();
            }
            return Long.MAX_VALUE;
        }

        void clear() {
            List.copyOf(deadlines.keySet()).forEach(Connection::drop);
        }
    }

    private final class Connection {
        private final SocketChannel channel;
        private final SelectionKey key;
        private int bytesRead;

        /** Null once it is whole. */
        private @Nullable RequestHead request = new RequestHead();

        private @Nullable CompletableFuture<HttpAnswer> answer;
        private volatile @Nullable ByteBuffer output;

        Connection(SocketChannel channel) throws IOException {
            this.channel = channel;
            this.key = channel.register(selector, SelectionKey.OP_READ, this);
        }

        void step() {
            try {
                ByteBuffer pending = output;
                if (pending == null) {
                    read();
                } else {
                    write(pending);
                }
            } catch (IOException | RuntimeException e) {
                drop();
            }
        }

        private void read() throws IOException {
            int count = channel.read(input.clear());
            bytesRead += count;
            RequestHead head = request;
            if (count < 0 || bytesRead > MAX_REQUEST_BYTES) {
                drop();
            } else if (head != null && head.take(input.flip())) {
                request = null;
                move(sending, receiving, 0);
                answer = head.route(routes);
                // On the answering thread. It fails only if the connection has been dropped.
                var _ = answer.thenAccept(ready -> {
                    output = ready.encode(head.wantsBody());
                    key.interestOps(SelectionKey.OP_WRITE);
                    selector.wakeup();
                });
            }
        }

        private void write(ByteBuffer pending) throws IOException {
            channel.write(pending);
            if (!pending.hasRemaining()) {
                answer = null;
                output = null;
                // The client closes first: a close with input unread would send a reset, which can overtake the answer.
                channel.shutdownOutput();
                move(receiving, sending, SelectionKey.OP_READ);
            }
        }

        private void move(Room from, Room to, int interest) {
            from.remove(this);
            to.admit(this);
            key.interestOps(interest);
        }

        void drop() {
            sending.remove(this);
            receiving.remove(this);
            if (answer != null) {
                answer.cancel(false);
            }
            closeQuietly(channel);
        }
    }
}
