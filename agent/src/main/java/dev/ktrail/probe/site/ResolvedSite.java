package dev.ktrail.probe.site;

import dev.ktrail.probe.files.CodeOrigin;
import dev.ktrail.probe.value.RecordedValues;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One place that a probe resolved to.
 *
 * @param key names the place whatever the spelling, and changes when its file or module is replaced
 * @param object the module or file that holds it
 * @param format a tracepoint's format text
 * @param origin the file or module whose replacement would make this site stale
 * @param demangled null unless the function's name is mangled
 */
public record ResolvedSite(
        String key,
        @Nullable String function,
        long offset,
        @Nullable String object,
        ProbeAttr attr,
        RecordedValues values,
        @Nullable String format,
        @Nullable CodeOrigin origin,
        List<String> warnings,
        @Nullable String demangled) {

    public ResolvedSite(
            String key,
            @Nullable String function,
            long offset,
            @Nullable String object,
            ProbeAttr attr,
            RecordedValues values,
            @Nullable String format,
            @Nullable CodeOrigin origin,
            List<String> warnings) {
        this(key, function, offset, object, attr, values, format, origin, warnings, null);
    }

    public ResolvedSite withDemangled(@Nullable String name) {
        return new ResolvedSite(key, function, offset, object, attr, values, format, origin, warnings, name);
    }

    /** With these ahead of its own. */
    public ResolvedSite withWarnings(List<String> more) {
        List<String> all = Stream.concat(more.stream(), warnings.stream()).toList();
        return new ResolvedSite(key, function, offset, object, attr, values, format, origin, all, demangled);
    }
}
