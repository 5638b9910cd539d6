package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The kernel's code and read-only data, compared with the vendor's files or, failing those, with an earlier reading.
 * Each has all that stands, and none is published while nothing changes.
 *
 * @param findings the {@link Findings}
 */
public record CodeCheck(List<Checked> regions, Blob findings) implements KernelFact {
    /** A kind of memory. */
    public enum Region {
        TEXT,
        RODATA,
        MODULE,
        TRAMPOLINE,
        BPF,
        IDT;

        /** The spelling in output. */
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** What memory was compared with. */
    public enum Reference {
        FILE,
        RECORDING;

        /** The spelling in output. */
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Why some bytes were not compared with a file. */
    public enum Reason {
        NO_FILE,
        OTHER_BUILD,
        BAD_FILE,
        NO_DATA_SYMBOLS,
        NO_BTF,
        UNKNOWN_TABLE,
        UNRESOLVED,
        SORTED,
        UNSTEADY,
        NO_READING;

        /** The spelling in output. */
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** A stretch of kernel memory. */
    public record Span(long address, int length) {
        public long end() {
            return address + length;
        }

        public boolean overlaps(Span other) {
            return holds(other.address) || other.holds(address);
        }

        public boolean holds(long other) {
            return Long.compareUnsigned(other - address, length) < 0;
        }
    }

    /**
     * How much of a region was compared.
     *
     * @param file null unless there was exactly one
     */
    public record Checked(
            Region region,
            long fileBytes,
            int files,
            @Nullable String file,
            long recordingBytes,
            List<Shortfall> shortfalls) {
        public long bytes() {
            return fileBytes + recordingBytes;
        }

        /** Those that were compared with nothing. */
        public long uncheckedBytes() {
            return shortfalls.stream()
                    .filter(part -> !part.fellBack())
                    .mapToLong(Shortfall::bytes)
                    .sum();
        }
    }

    /**
     * A part of a region that was not compared with a file.
     *
     * @param detail the cause, and the remedy if there is one
     * @param bytes 0 if not even that is known
     * @param fellBack whether it was compared with an earlier reading
     */
    public record Shortfall(Reason reason, String detail, long bytes, boolean fellBack, List<String> modules) {}

    /**
     * Those in the image's code are kept for the rest of the run, and stand while the code is as they found it: its {@link TextBaseline} may hold the very bytes that are wrong.
     */
    public record Findings(List<Deviation> deviations) {}

    /**
     * Bytes that are not the reference's, within the instructions or words that hold them.
     *
     * @param place the bytes, from the first that differs to the last
     * @param offset from the module's start
     * @param code false for data
     * @param from where {@code expected} and {@code found} start; both are in hex, and equally long
     * @param afterGap whether the recorder may have missed a poke that made it
     */
    public record Deviation(
            Region region,
            Reference reference,
            Span place,
            @Nullable String module,
            long offset,
            boolean code,
            long from,
            String expected,
            String found,
            boolean afterGap) {
        public Deviation {
            if (HexFormat.of().parseHex(expected).length != HexFormat.of().parseHex(found).length
                    || place.length() <= 0
                    || Long.compareUnsigned(place.address() - from, found.length()) > 0
                    || place.end() - from > found.length() / 2) {
                throw new IllegalArgumentException("a finding lies outside its bytes");
            }
        }

        public Deviation duringGap() {
            return new Deviation(region, reference, place, module, offset, code, from, expected, found, true);
        }

        public byte[] oldBytes() {
            return atPlace(expected);
        }

        public byte[] newBytes() {
            return atPlace(found);
        }

        private byte[] atPlace(String hex) {
            return HexFormat.of().parseHex(hex, 2 * (int) (place.address() - from), 2 * (int) (place.end() - from));
        }
    }

    /** This check, with what another says of one region, if there is another. */
    public CodeCheck withRegionOf(@Nullable CodeCheck other, Region region) {
        if (other == null) {
            return this;
        }
        return new CodeCheck(
                Stream.concat(
                                regions.stream().filter(part -> part.region() != region),
                                other.regions.stream().filter(part -> part.region() == region))
                        .sorted(Comparator.comparing(Checked::region))
                        .toList(),
                BlobCodec.encode(new Findings(Stream.concat(
                                deviations().stream().filter(found -> found.region() != region),
                                other.deviations().stream().filter(found -> found.region() == region))
                        .toList())));
    }

    /** None if the blob is damaged, which the journal reports. */
    public List<Deviation> deviations() {
        Findings decoded = BlobCodec.decode(findings, Findings.class);
        return decoded == null ? List.of() : decoded.deviations();
    }

    @Override
    public String checkpointKey() {
        return "code-check";
    }
}
