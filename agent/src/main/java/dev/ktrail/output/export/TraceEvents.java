package dev.ktrail.output.export;

import dev.ktrail.format.Recent;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The syntax of Trace Event JSON, an event a line. It has one clock, and lanes that are threads of processes. */
final class TraceEvents {
    /** Beyond PID_MAX_LIMIT, so that made-up processes and threads cannot be taken for real ones. */
    private static final int FIRST_MADE_UP_ID = 5_000_000;

    private static final int MAX_NAMED = 1 << 16;

    /** A made-up process, whose threads are lanes. */
    enum Group {
        GAPS("Gaps in the recording"),
        CHANGES("Kernel changes"),
        HOOKS("Hooks");

        private final String title;

        Group(String title) {
            this.title = title;
        }
    }

    /** Where an event is drawn. */
    record Lane(int pid, int tid) {}

    private record LaneKey(Group group, Object key) {}

    private final Out out;
    private final JsonLine json;
    private final Set<Group> groups = EnumSet.noneOf(Group.class);
    private final Recent<LaneKey, Lane> lanes = new Recent<>(MAX_NAMED);
    private final Recent<Integer, String> threadNames = new Recent<>(MAX_NAMED);
    private int nextTid = FIRST_MADE_UP_ID + Group.values().length;

    TraceEvents(Out out) {
        this.out = out;
        this.json = new JsonLine(out);
        json.beginObject(null).string("displayTimeUnit", "ns").beginArray("traceEvents");
    }

    Out out() {
        return out;
    }

    /** The lane that {@code key} stands for, which is titled when first used. */
    Lane lane(Group group, Object key, String title) {
        Lane lane = lanes.get(new LaneKey(group, key));
        if (lane == null) {
            lane = new Lane(FIRST_MADE_UP_ID + group.ordinal(), nextTid++);
            lanes.put(new LaneKey(group, key), lane);
            if (groups.add(group)) {
                name("process_name", lane, group.title);
            }
            name("thread_name", lane, title);
        }
        return lane;
    }

    /** A real thread's lane. */
    Lane thread(int pid, int tid, @Nullable String comm) {
        Lane lane = new Lane(pid, tid);
        if (comm != null && !comm.equals(threadNames.get(tid))) {
            threadNames.put(tid, comm);
            name("thread_name", lane, comm);
            if (pid == tid) {
                name("process_name", lane, comm);
            }
        }
        return lane;
    }

    /** Starts a slice and its {@code args} object, which {@link #end} closes. */
    JsonLine slice(String category, String name, Lane lane, long fromNs, long toNs) {
        microseconds(begin("X", name, lane).string("cat", category).key("ts"), fromNs);
        microseconds(json.key("dur"), toNs - fromNs);
        return json.beginObject("args");
    }

    JsonLine instant(String category, String name, Lane lane, long timeNs) {
        microseconds(
                begin("i", name, lane).string("cat", category).string("s", "t").key("ts"), timeNs);
        return json.beginObject("args");
    }

    void end() {
        json.endObject().endObject();
        out.put('\n');
    }

    /** Closes the trace, with what {@code about} says of it as a whole. */
    void finish(Consumer<JsonLine> about) {
        about.accept(json.endArray().beginObject("otherData"));
        end();
    }

    private void name(String what, Lane lane, String name) {
        begin("M", what, lane).beginObject("args").string("name", name);
        end();
    }

    private JsonLine begin(String phase, String name, Lane lane) {
        return json.beginObject(null)
                .string("ph", phase)
                .string("name", name)
                .number("pid", lane.pid())
                .number("tid", lane.tid());
    }

    private static void microseconds(Out out, long nanos) {
        long whole = Math.max(0, nanos) / 1000;
        int rest = (int) (Math.max(0, nanos) % 1000);
        out.decimal(whole)
                .put('.')
                .put((char) ('0' + rest / 100))
                .put((char) ('0' + rest / 10 % 10))
                .put((char) ('0' + rest % 10));
    }
}
