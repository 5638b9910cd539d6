package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import dev.ktrail.ffi.generated.sockaddr_un;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;

/** The sd_notify(3) protocol. Java's own Unix sockets have no datagrams. */
public final class ServiceManager {
    private ServiceManager() {}

    /**
     * Sends one message without waiting.
     *
     * @param socket the value of {@code NOTIFY_SOCKET}: a path, or {@code @} and an abstract name
     */
    public static void send(String socket, String message) throws ErrnoException {
        byte[] name = socket.getBytes(StandardCharsets.UTF_8);
        if (socket.startsWith("@")) {
            name[0] = 0;
        }
        int type = Native.SOCK_DGRAM() | Native.SOCK_CLOEXEC();
        try (Arena arena = Arena.ofConfined();
                Descriptor sender =
                        Descriptor.adopt("socket", Syscalls.call(Native.SYS_socket(), Native.AF_UNIX(), type, 0))) {
            MemorySegment address = sockaddr_un.allocate(arena);
            sockaddr_un.sun_family(address, (short) Native.AF_UNIX());
            MemorySegment path = sockaddr_un.sun_path(address);
            if (name.length >= path.byteSize()) {
                throw new ErrnoException("sendto", Native.ENAMETOOLONG());
            }
            path.copyFrom(MemorySegment.ofArray(name));
            MemorySegment text = arena.allocateFrom(message);
            long sent = Syscalls.call(
                    Native.SYS_sendto(),
                    sender.number(),
                    text.address(),
                    text.byteSize() - 1,
                    Native.MSG_NOSIGNAL() | Native.MSG_DONTWAIT(),
                    address.address(),
                    sockaddr_un.sun_path$offset() + name.length);
            ErrnoException.check("sendto", sent);
        }
    }
}
