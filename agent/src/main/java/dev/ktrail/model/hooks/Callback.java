package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The code that a trampoline runs. It is one fact for as long as it lives, but what is known of it grows: a module's
 * symbols, the function behind a wrapper and a BPF trampoline's programs all arrive after the poke.
 */
final class Callback {
    static final String KERNEL = "kernel";

    /** 0 if only the name is known. */
    final long address;

    private @Nullable String name;
    private @Nullable String owner;
    private List<String> programs = List.of();
    private boolean programsInferred;

    /** Who holds each program's link, by the program's symbol. */
    Map<String, Actor> holders = Map.of();

    Callback(long address) {
        this.address = address;
    }

    static Callback at(Location location) {
        Callback callback = new Callback(0);
        callback.learn(location);
        return callback;
    }

    static Callback inKernel(@Nullable String name) {
        return at(new Location(name, 0, null));
    }

    @Nullable
    String name() {
        return name;
    }

    @Nullable
    String owner() {
        return owner;
    }

    List<String> programs() {
        return programs;
    }

    boolean programsInferred() {
        return programsInferred;
    }

    /** Whether this is the kernel's guard around a callback, which says nothing of whose that is. */
    boolean isWrapper() {
        return "ftrace_ops_assist_func".equals(name) || "ftrace_pid_func".equals(name);
    }

    /** Whether this is the ops that keeps a site from calling its BPF trampoline while that is swapped. */
    boolean isPlaceholder() {
        return "ftrace_stub".equals(name);
    }

    boolean isKnown() {
        return (name != null || !programs.isEmpty()) && !isWrapper() && !programsInferred;
    }

    void learn(@Nullable Location location) {
        if (location != null) {
            name = location.symbol();
            owner = location.module() != null ? location.module() : isWrapper() ? null : KERNEL;
        }
    }

    /** A wrapper's owner is the module that holds the ftrace_ops. */
    void learnOwner(@Nullable Location ops) {
        if (owner == null && ops != null && isWrapper()) {
            owner = ops.module() != null ? ops.module() : KERNEL;
        }
    }

    void learnPrograms(List<String> symbols, boolean inferred) {
        if (!symbols.isEmpty() && (programs.isEmpty() || (programsInferred && !inferred))) {
            programs = List.copyOf(symbols);
            programsInferred = inferred;
            name = symbols.size() == 1 ? symbols.getFirst() : null;
        }
    }
}
