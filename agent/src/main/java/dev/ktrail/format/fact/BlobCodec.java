package dev.ktrail.format.fact;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import dev.ktrail.format.Blob;
import dev.ktrail.format.BlobBuilder;
import dev.ktrail.format.DamagedException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** Stores a bulky record as a blob of JSON, by the rules of facts. Equal records make one blob. */
public final class BlobCodec {
    private static final JsonFactory JSON = new JsonFactory();

    private BlobCodec() {}

    public static Blob encode(Record value) {
        BlobBuilder blob = new BlobBuilder();
        OutputStream out = new OutputStream() {
            @Override
            public void write(int one) {
                write(new byte[] {(byte) one}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) {
                blob.append(bytes, offset, length);
            }
        };
        try (JsonGenerator json = JSON.createGenerator(out)) {
            FactWriter.write(json, value, _ -> {});
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return blob.build();
    }

    /**
     * Null for a blob that is absent, or damaged, which the journal reports.
     *
     * @throws DamagedException if a sound blob holds no such record
     */
    public static <T extends Record> @Nullable T decode(@Nullable Blob blob, Class<T> type) {
        if (blob == null || !blob.intact()) {
            return null;
        }
        try (JsonParser json = JSON.createParser(blob.open())) {
            json.nextToken();
            return type.cast(new FactReader(json, _ -> blob).read(type));
        } catch (IOException | IllegalArgumentException e) {
            throw new DamagedException("stored context is malformed: " + e.getMessage());
        }
    }
}
