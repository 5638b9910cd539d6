package dev.ktrail.linux;

import dev.ktrail.format.Page;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** A short file of sysfs that is read every second. It stays open, since opening costs several times the read. */
public final class PolledFile {
    private final String path;
    private final byte[] buffer = new byte[Page.BYTES];
    private @Nullable RandomAccessFile file;

    public PolledFile(String path) {
        this.path = path;
    }

    public synchronized String read() throws IOException {
        if (file == null) {
            file = new RandomAccessFile(path, "r");
        }
        file.seek(0);
        return new String(buffer, 0, Math.max(0, file.read(buffer)), StandardCharsets.ISO_8859_1);
    }
}
