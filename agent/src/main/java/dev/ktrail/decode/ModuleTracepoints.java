package dev.ktrail.decode;

import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.TracepointFormat;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads samples of {@code module:module_load} and {@code module:module_free}. */
final class ModuleTracepoints {
    /** By bit, as in the kernel's {@code taint_flags}. */
    private static final String TAINT_LETTERS = "PFSRMBUDAWCIOELKXTNJ";

    private ModuleTracepoints() {}

    /** Null for any other sample, and for one that makes no sense. */
    static KernelSymbols.@Nullable ModuleChange read(Sample sample) {
        Event event = sample.event();
        String format = event == null ? null : event.definition().format();
        if (format == null) {
            return null;
        }
        TracepointFormat layout;
        try {
            layout = TracepointFormat.parse(format);
        } catch (MalformedException e) {
            return null;
        }
        boolean loaded = layout.name().equals("module_load");
        String name = loaded || layout.name().equals("module_free") ? name(sample, layout) : null;
        return name == null ? null : new KernelSymbols.ModuleChange(name, loaded, true, taints(sample, layout));
    }

    private static @Nullable String taints(Sample sample, TracepointFormat layout) {
        for (TracepointFormat.Field field : layout.fields()) {
            if (field.name().equals("taints") && field.offset() + Integer.BYTES <= sample.rawLength()) {
                int bits = sample.record().s32(sample.rawOffset() + field.offset());
                return IntStream.range(0, TAINT_LETTERS.length())
                        .filter(bit -> (bits >> bit & 1) != 0)
                        .mapToObj(bit -> TAINT_LETTERS.substring(bit, bit + 1))
                        .collect(Collectors.joining());
            }
        }
        return null;
    }

    private static @Nullable String name(Sample sample, TracepointFormat layout) {
        for (TracepointFormat.Field field : layout.fields()) {
            if (field.name().equals("name")
                    && field.storage() == TracepointFormat.Storage.DATA_LOC
                    && field.offset() + Integer.BYTES <= sample.rawLength()) {
                int from = sample.record().u16(sample.rawOffset() + field.offset());
                return from < sample.rawLength()
                        ? sample.record().string(sample.rawOffset() + from, sample.rawOffset() + sample.rawLength())
                        : null;
            }
        }
        return null;
    }
}
