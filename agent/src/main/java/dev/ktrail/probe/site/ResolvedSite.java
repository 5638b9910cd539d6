package dev.ktrail.probe.site;

import dev.ktrail.probe.files.CodeOrigin;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One place that a probe resolved to.
 *
 * @param key names the place whatever the spelling, and changes when its file or module is replaced
 * @param object the module or file that holds it
 * @param format a tracepoint's format text
 * @param origin the file or module whose replacement would make this site stale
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
        List<String> warnings) {}
