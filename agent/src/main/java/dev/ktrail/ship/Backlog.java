package dev.ktrail.ship;

import dev.ktrail.format.BatchSource;
import dev.ktrail.format.Recording;
import org.jspecify.annotations.Nullable;

/** A recording that is read from a little before the cursor, wherever that is by then. */
record Backlog(Recording whole, CursorStore cursors) implements Recording {
    @Override
    public @Nullable Span span() {
        return whole.span();
    }

    @Override
    public long bytes() {
        return whole.bytes();
    }

    @Override
    public BatchSource read(Query query) {
        Cursor cursor = cursors.load();
        if (cursor == null) {
            return whole.read(query);
        }
        long fromNs = cursor.calmNs() - Resumption.HOLD_NS;
        return whole.read(query, new Position(run -> Cursor.name(run).equals(cursor.run()), fromNs));
    }
}
