package dev.ktrail.model.hooks;

import dev.ktrail.decode.Recent;
import dev.ktrail.format.perf.BpfEvent;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Names BPF programs and remembers who loaded them. Their symbols are {@code bpf_prog_TAG} or {@code …_TAG_name}. */
final class BpfPrograms {
    private static final String PREFIX = "bpf_prog_";
    private static final int TAG_END = PREFIX.length() + 16;
    private static final int MAX_PROGRAMS = 16_384;
    private static final int MAX_LOADERS = 256;

    private record Loaded(@Nullable String symbol, Origin origin) {}

    private final HookObserver observer;
    private final Recent<Long, Loaded> programs = new Recent<>(MAX_PROGRAMS);
    private final Recent<String, String> symbolsByTag = new Recent<>(MAX_PROGRAMS);
    private final Recent<Integer, Long> latestByProcess = new Recent<>(MAX_LOADERS);

    /** A program's first ksymbol is its main function's; those of its subprograms follow, then the event. */
    private final Recent<Integer, String> announced = new Recent<>(MAX_LOADERS);

    BpfPrograms(HookObserver observer) {
        this.observer = observer;
    }

    static boolean isProgram(@Nullable String symbol) {
        return symbol != null && symbol.startsWith(PREFIX) && symbol.length() >= TAG_END && isTagged(symbol);
    }

    private static boolean isTagged(String symbol) {
        return symbol.substring(PREFIX.length(), TAG_END).chars().allMatch(HexFormat::isHexDigit);
    }

    /** The name that the program's author gave it or, with none, its symbol. */
    static String shortName(String symbol) {
        return isProgram(symbol) && symbol.length() > TAG_END + 1 ? symbol.substring(TAG_END + 1) : symbol;
    }

    static boolean hasTag(String symbol, String tag) {
        return symbol.startsWith(tag, PREFIX.length());
    }

    void listed(String symbol) {
        symbolsByTag.put(symbol.substring(PREFIX.length(), TAG_END), symbol);
    }

    void announced(String symbol, int tid) {
        if (announced.get(tid) == null) {
            announced.put(tid, symbol);
        }
    }

    void event(BpfEvent event, Origin origin, Actor thread) {
        String symbol = announced.remove(thread.tid());
        if (event.kind() == BpfEvent.LOAD) {
            programs.put(event.programId(), new Loaded(symbol, origin));
            latestByProcess.put(thread.pid(), event.programId());
            observer.bpfProgram(program(event, symbol), true, origin);
        } else if (event.kind() == BpfEvent.UNLOAD) {
            Loaded loaded = programs.remove(event.programId());
            observer.bpfProgram(program(event, symbol), false, origin.ending(loaded == null ? null : loaded.origin));
        }
    }

    /** The symbol of the program that a process loaded last, if that is still there. */
    @Nullable
    String latestOf(int pid) {
        Long id = latestByProcess.get(pid);
        Loaded loaded = id == null ? null : programs.get(id);
        return loaded == null ? null : loaded.symbol;
    }

    /** The symbol of a link's program, by its id or else by its tag. */
    String symbol(long id, String tag) {
        Loaded loaded = programs.get(id);
        String symbol = loaded != null && loaded.symbol != null ? loaded.symbol : symbolsByTag.get(tag);
        return symbol == null ? PREFIX + tag : symbol;
    }

    private static BpfProgram program(BpfEvent event, @Nullable String symbol) {
        boolean named = symbol != null && symbol.length() > TAG_END + 1;
        return new BpfProgram(event.programId(), event.tag(), symbol != null && named ? shortName(symbol) : null);
    }
}
