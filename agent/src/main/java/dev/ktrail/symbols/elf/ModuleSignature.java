package dev.ktrail.symbols.elf;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;

/** The PKCS #7 signature that the kernel's build appends to a module. It is read, and not verified. */
public final class ModuleSignature {
    public static final int MAX_BYTES = 64 << 10;

    private static final byte[] MARKER = "~Module signature appended~\n".getBytes(StandardCharsets.US_ASCII);
    /** {@code struct module_signature}, which ends with the big-endian length of what precedes it. */
    private static final int TRAILER_BYTES = 12;

    private static final ByteBuffer COMMON_NAME = ByteBuffer.wrap(new byte[] {0x55, 4, 3});

    private ModuleSignature() {}

    /**
     * The common name of the certificate's issuer, as modinfo prints it.
     *
     * @param appendix what follows the ELF file proper
     */
    public static Optional<String> signer(ByteBuffer appendix) {
        int marker = appendix.limit() - MARKER.length;
        try {
            if (!appendix.slice(marker, MARKER.length).equals(ByteBuffer.wrap(MARKER))) {
                return Optional.empty();
            }
            int length = appendix.slice(marker - Integer.BYTES, Integer.BYTES).getInt();
            ByteBuffer contentInfo = values(appendix.slice(marker - TRAILER_BYTES - length, length))
                    .get(0);
            ByteBuffer signedData = values(values(contentInfo).get(1)).get(0);
            ByteBuffer signerInfo = values(values(signedData).getLast()).get(0);
            ByteBuffer issuer = values(values(signerInfo).get(1)).get(0);
            return values(issuer).stream()
                    .map(part -> values(values(part).get(0)))
                    .filter(attribute -> attribute.get(0).equals(COMMON_NAME))
                    .map(attribute ->
                            StandardCharsets.UTF_8.decode(attribute.get(1)).toString())
                    .findFirst();
        } catch (IndexOutOfBoundsException | NoSuchElementException absentOrByKeyId) {
            return Optional.empty();
        }
    }

    /** The contents of DER values that follow each other. */
    private static List<ByteBuffer> values(ByteBuffer der) {
        List<ByteBuffer> values = new ArrayList<>();
        for (int at = 0; at < der.limit(); ) {
            int length = Byte.toUnsignedInt(der.get(at + 1));
            at += 2;
            if (length > Byte.MAX_VALUE) {
                int end = at + (length & Byte.MAX_VALUE);
                for (length = 0; at < end; at++) {
                    length = length << Byte.SIZE | Byte.toUnsignedInt(der.get(at));
                }
            }
            values.add(der.slice(at, length));
            at += length;
        }
        return values;
    }
}
