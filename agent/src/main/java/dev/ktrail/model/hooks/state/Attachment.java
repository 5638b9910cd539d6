package dev.ktrail.model.hooks.state;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One user of one site, from its attaching to its leaving.
 *
 * @param id holds no kernel address; 0 for one that left, if it is not known which of several that was
 * @param twins if not 0, those at its site with the same value came together, and which has which origin is a guess
 *     that holds only while all are there
 */
public record Attachment(long id, Description what, Origin origin, long twins) {
    public Mechanism mechanism() {
        return what.mechanism();
    }

    /** A kprobe on ftrace goes by the function that ftrace calls, unless its handler is a module's. */
    public @Nullable String callback() {
        Callback callback = what.callback();
        boolean dispatched = callback.name() == null
                || (mechanism() == Mechanism.KPROBE && callback.dispatcher() != null && !callback.inModule());
        return dispatched ? callback.dispatcher() : callback.name();
    }

    /** The module that holds the callback, or {@code kernel}, through whose handlers the recorder's probes run. */
    public @Nullable String owner() {
        return what.callback().owner() == null && isOwn()
                ? Callback.KERNEL
                : what.callback().owner();
    }

    public @Nullable String patch() {
        return what.patch();
    }

    /** The name of its event or instance, if tracefs has switched it on. */
    public @Nullable String event() {
        return what.stamp() == 0 || patch() != null ? null : what.name();
    }

    /** The name of its BPF program. */
    public @Nullable String program() {
        return what.program() == null ? null : what.program().name();
    }

    /** What tells it from others: its patch, its program or its callback. */
    public @Nullable String label() {
        return patch() != null ? patch() : program() != null ? program() : callback();
    }

    public @Nullable Actor by() {
        return origin.by();
    }

    public List<Actor> holders() {
        return what.custody().holders();
    }

    /** Its maker if that is among the holders, else the first of them. */
    public @Nullable Actor holder() {
        return holders().stream()
                .filter(holder -> holder.isProcess(by()))
                .findFirst()
                .orElse(holders().isEmpty() ? null : holders().getFirst());
    }

    /** Its holder or, if it has none any more, the first of those that it had last. */
    public @Nullable Actor lastHolder() {
        List<Actor> last = what.custody().lastHolders();
        return holders().isEmpty() && !last.isEmpty() ? last.getFirst() : holder();
    }

    /** Whether the recorder made it. */
    public boolean isOwn() {
        Actor by = by();
        return by != null && by.own();
    }

    /** Its maker, and those who hold it or held it last. */
    public Stream<Actor> actors() {
        return Stream.concat(Stream.ofNullable(by()), what.custody().lastHolders().stream());
    }

    Attachment withActors(UnaryOperator<Actor> change) {
        Description held = holders().isEmpty()
                ? what
                : what.with(new Description.Custody(
                        holders().stream().map(change).toList(), what.custody().pins()));
        return new Attachment(id, held, origin.withActors(change), twins);
    }
}
