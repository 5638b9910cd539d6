package dev.ktrail.model.diff;

import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.hooks.state.Change;
import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.ModuleState;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One way in which side B is known to differ from side A. A part is null, or empty, on the side that lacks it. */
public sealed interface Difference {
    /** The things that are compared. */
    enum What {
        KERNEL,
        FTRACE,
        MODULE,
        LIVEPATCH,
        HOOK;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    What what();

    default Change change() {
        return Change.CHANGED;
    }

    private static Change between(boolean inA, boolean inB) {
        return !inA ? Change.ADDED : inB ? Change.CHANGED : Change.REMOVED;
    }

    /** Another release, or another build of it. */
    record OfKernel(RunStarted a, RunStarted b) implements Difference {
        @Override
        public What what() {
            return What.KERNEL;
        }
    }

    /** Whether ftrace works. */
    record OfFtrace(FtraceState a, FtraceState b) implements Difference {
        @Override
        public What what() {
            return What.FTRACE;
        }
    }

    /** The modules of one name. */
    record OfModule(
            String name, @Nullable ModuleState a, @Nullable ModuleState b) implements Difference {
        @Override
        public What what() {
            return What.MODULE;
        }

        @Override
        public Change change() {
            return between(a != null, b != null);
        }
    }

    /** The livepatches of one name. */
    record OfLivepatch(
            String name, @Nullable Livepatch a, @Nullable Livepatch b) implements Difference {
        @Override
        public What what() {
            return What.LIVEPATCH;
        }

        @Override
        public Change change() {
            return between(a != null, b != null);
        }
    }

    /**
     * The users of one mechanism at one place.
     *
     * @param mechanism null for an ftrace_ops of which nothing is known
     * @param offset as {@link HookUser#offset}
     */
    record OfHook(
            HookPlace place,
            @Nullable Long offset,
            @Nullable Mechanism mechanism,
            List<HookUser> a,
            List<HookUser> b) implements Difference {
        @Override
        public What what() {
            return What.HOOK;
        }

        @Override
        public Change change() {
            return between(!a.isEmpty(), !b.isEmpty());
        }
    }
}
