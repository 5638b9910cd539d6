package dev.ktrail.model.hooks;

import dev.ktrail.decode.Recent;
import org.jspecify.annotations.Nullable;

/** Remembers who loaded each module. */
final class Modules {
    private static final int MAX_MODULES = 1024;

    private final Recent<String, Origin> loadings = new Recent<>(MAX_MODULES);

    void loaded(String name, Origin origin) {
        loadings.put(name, origin);
    }

    void unloaded(String name) {
        loadings.remove(name);
    }

    @Nullable
    Origin loading(@Nullable String name) {
        return name == null ? null : loadings.get(name);
    }
}
