package dev.ktrail.symbols.elf;

import dev.ktrail.format.Blob;
import dev.ktrail.format.BlobBuilder;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.elf.ElfHeaders.Section;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.tukaani.xz.XZInputStream;

/** {@code .gnu_debugdata}: an xz-packed ELF file with the functions that the dynamic table lacks, as on Fedora. */
final class MiniDebugInfo {
    private static final int MAX_PACKED_BYTES = 32 << 20;
    private static final int MAX_BYTES = 128 << 20;
    /** What {@code xz -9} needs. */
    private static final int MAX_XZ_KIB = 66 << 10;

    private MiniDebugInfo() {}

    static Blob unpack(FileBytes file, Section section) throws IOException {
        if (section.size() < 0 || section.size() > MAX_PACKED_BYTES) {
            throw tooLarge();
        }
        byte[] packed = file.read(section.offset(), (int) section.size()).array();
        BlobBuilder content = new BlobBuilder();
        // As an InputStream, it would be loaded with this class and go into the class archive, which breaks its sealed
        // jar.
        try (XZInputStream in = new XZInputStream(new ByteArrayInputStream(packed), MAX_XZ_KIB)) {
            byte[] chunk = new byte[Blob.CHUNK_BYTES];
            for (int total = 0, count = in.read(chunk); count >= 0; count = in.read(chunk)) {
                total += count;
                if (total > MAX_BYTES) {
                    throw tooLarge();
                }
                content.append(chunk, 0, count);
            }
        } catch (IOException e) {
            throw new MalformedException("is damaged: its .gnu_debugdata cannot be unpacked");
        }
        return content.build();
    }

    private static MalformedException tooLarge() {
        return new MalformedException("has a .gnu_debugdata of more than the limit of " + (MAX_BYTES >> 20)
                + " MiB, or " + (MAX_PACKED_BYTES >> 20) + " MiB packed");
    }
}
