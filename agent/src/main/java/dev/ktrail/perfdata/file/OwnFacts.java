package dev.ktrail.perfdata.file;

import dev.ktrail.format.Blob;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.FactCodec;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;

/**
 * What an export knows and perf's format has no place for: the boot, the probes' arguments, and why each gap is there.
 * It lies in the header's spare section, which perf neither reads nor copies.
 *
 * <pre>
 * "KTRAIL1" NUL | fact after fact: u32 length | JSON
 * </pre>
 */
public final class OwnFacts {
    private static final String SIGNATURE = "KTRAIL1";

    private OwnFacts() {}

    public static Bytes write(List<Fact> facts) {
        Bytes out = new Bytes().text(SIGNATURE);
        for (Fact fact : facts) {
            byte[] json = FactCodec.encode(fact, _ -> {});
            out.u32(json.length).put(json);
        }
        return out;
    }

    /** Gives nothing for a section that is not ours. */
    public static void read(ByteBuffer in, Consumer<Fact> facts) {
        boolean ours = FileFormat.text(in).equals(SIGNATURE);
        while (ours && in.hasRemaining()) {
            byte[] json = FileFormat.array(FileFormat.take(in, in.getInt()));
            Fact fact = FactCodec.decode(json, _ -> Blob.of(new byte[0]));
            if (fact != null) {
                facts.accept(fact);
            }
        }
    }
}
