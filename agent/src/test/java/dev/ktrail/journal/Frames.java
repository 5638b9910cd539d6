package dev.ktrail.journal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/** Edits a stored file by the offsets of docs/format.md, with none of the code under test. */
record Frames(Path file, ByteBuffer bytes, List<Integer> starts) {
    static final int LENGTH = 8;
    static final int VERSION = 12;
    static final int KIND = 13;
    static final int PAYLOAD = 48;

    static Frames of(Path file) throws IOException {
        byte[] content = Files.readAllBytes(file);
        String text = new String(content, ISO_8859_1);
        List<Integer> starts = new ArrayList<>();
        for (int at = text.indexOf("KTRB"); at >= 0; at = text.indexOf("KTRB", at + 1)) {
            starts.add(at);
        }
        return new Frames(file, ByteBuffer.wrap(content).order(ByteOrder.LITTLE_ENDIAN), starts);
    }

    int length(int start) {
        return bytes.getInt(start + LENGTH);
    }

    List<Integer> ofKind(int kind) {
        return starts.stream().filter(start -> bytes.get(start + KIND) == kind).toList();
    }

    /** Changes a byte of a frame, and makes its checksum hold again. */
    Frames forge(int start, int offset, int value) {
        int length = length(start);
        bytes.put(start + offset, (byte) value);
        CRC32C crc = new CRC32C();
        crc.update(bytes.slice(start + LENGTH, length - LENGTH));
        bytes.putInt(start + 4, (int) crc.getValue());
        return this;
    }

    void save() throws IOException {
        byte[] content = new byte[bytes.limit()];
        bytes.get(0, content);
        Files.write(file, content);
    }
}
