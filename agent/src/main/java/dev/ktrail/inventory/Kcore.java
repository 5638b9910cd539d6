package dev.ktrail.inventory;

import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** Kernel memory through /proc/kcore, an ELF core file whose PT_LOAD segments map addresses to offsets. */
final class Kcore implements AutoCloseable {
    static final String REMEDY = "that takes root or CAP_SYS_RAWIO, and a kernel built with CONFIG_PROC_KCORE and not"
            + " in confidentiality lockdown; in a container, /proc/kcore must not be masked";

    private static final int ELF_MAGIC = 0x464c457f;
    private static final int ELF_HEADER_BYTES = 64;
    private static final int PROGRAM_HEADER_BYTES = 56;
    private static final int PT_LOAD = 1;

    private record Segment(long address, long length, long offset) {}

    private final RandomAccessFile file;
    private final List<Segment> segments = new ArrayList<>();

    private Kcore(RandomAccessFile file) {
        this.file = file;
    }

    static Kcore open(KernelPaths paths) throws IOException {
        Kcore kcore = new Kcore(paths.refusals().open(paths.of("proc/kcore"), file -> new RandomAccessFile(file, "r")));
        try {
            kcore.readSegments();
            return kcore;
        } catch (IOException e) {
            kcore.close();
            throw e;
        }
    }

    /** Fills the array. Memory that is in a segment but not mapped reads as zeros. */
    void read(long address, byte[] into) throws IOException {
        for (Segment segment : segments) {
            long offset = address - segment.address();
            if (offset >= 0 && offset <= segment.length() - into.length) {
                readAt(segment.offset() + offset, into);
                return;
            }
        }
        throw new IOException("it does not hold that part of the kernel");
    }

    private void readSegments() throws IOException {
        ByteBuffer header = littleEndian(0, ELF_HEADER_BYTES);
        if (header.getInt(0) != ELF_MAGIC) {
            throw new IOException("it is no ELF file");
        }
        ByteBuffer table = littleEndian(header.getLong(32), header.getChar(56) * PROGRAM_HEADER_BYTES);
        for (int at = 0; at < table.limit(); at += PROGRAM_HEADER_BYTES) {
            if (table.getInt(at) == PT_LOAD) {
                segments.add(new Segment(table.getLong(at + 16), table.getLong(at + 32), table.getLong(at + 8)));
            }
        }
    }

    private ByteBuffer littleEndian(long offset, int length) throws IOException {
        byte[] bytes = new byte[length];
        readAt(offset, bytes);
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private void readAt(long offset, byte[] into) throws IOException {
        file.seek(offset);
        try {
            file.readFully(into);
        } catch (EOFException e) {
            throw new IOException("it is empty or cut short", e);
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
