package dev.ktrail.model.timeline;

import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Location;
import dev.ktrail.decode.Moment;
import dev.ktrail.model.hooks.BpfProgram;
import dev.ktrail.model.hooks.Change;
import dev.ktrail.model.hooks.FtraceState;
import dev.ktrail.model.hooks.Hook;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.Livepatch;
import dev.ktrail.model.hooks.Mechanism;
import dev.ktrail.model.hooks.Trampoline;
import dev.ktrail.model.text.TextMismatch;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a {@link TimelineEvent} is about. */
public sealed interface Detail {

    /** The {@code type} in JSON. */
    String type();

    /**
     * A hook came, went, or gained, lost or redirected an attachment.
     *
     * @param hook as it is afterwards or, if it was removed, as it was
     * @param direction what happened to {@code user}, the attachment concerned
     * @param unexpected whether there are rules, and none covers that attachment
     */
    record HookChanged(Change change, Hook hook, Change direction, Hook.User user, boolean unexpected)
            implements Detail {
        @Override
        public String type() {
            return "hook_" + change.label();
        }

        /** How long the attachment had been there; null if it is older than the run. */
        public @Nullable Long lifetimeNs(Moment at) {
            Moment since = user.origin().since();
            return since == null ? null : at.monoNs() - since.monoNs();
        }
    }

    /**
     * One action changed more hooks than anyone would read.
     *
     * @param direction what happened to the attachments
     * @param first the attachment at the first site
     * @param functions every function concerned that has a name, in the order of patching
     * @param unexpected how many of the attachments no rule covers; null unless there are rules
     */
    record Storm(
            Mechanism mechanism,
            Change direction,
            int count,
            long durationNs,
            Hook.User first,
            List<String> functions,
            @Nullable Integer unexpected)
            implements Detail {
        @Override
        public String type() {
            return "storm";
        }
    }

    /**
     * The jump labels and static calls that one action flipped; or, if not {@code classified}, its other pokes.
     *
     * @param address of the first poke
     * @param on null unless all jump labels went the same way
     * @param tracepoints the first few that it switched
     * @param keys the first few other static calls that it redirected
     * @param functions those that it patched, each once
     */
    record Switch(
            boolean classified,
            long address,
            @Nullable Location location,
            int pokes,
            int jumpLabels,
            int staticCalls,
            @Nullable Boolean on,
            int tracepointCount,
            List<String> tracepoints,
            List<String> keys,
            List<String> functions)
            implements Detail {
        @Override
        public String type() {
            return classified ? "switch" : "unclassified";
        }
    }

    /** A trampoline was made or released. */
    record TrampolineChanged(boolean created, Trampoline trampoline) implements Detail {
        @Override
        public String type() {
            return created ? "trampoline_created" : "trampoline_freed";
        }
    }

    /** A module came or went. */
    record ModuleChanged(boolean loaded, String name) implements Detail {
        @Override
        public String type() {
            return loaded ? "module_loaded" : "module_unloaded";
        }
    }

    /** A BPF program came or went. */
    record BpfChanged(boolean loaded, BpfProgram program) implements Detail {
        @Override
        public String type() {
            return loaded ? "bpf_loaded" : "bpf_unloaded";
        }
    }

    /** A livepatch was found in another state. */
    record LivepatchChanged(Livepatch patch) implements Detail {
        @Override
        public String type() {
            return "livepatch_state";
        }
    }

    /** Ftrace was found in another state. */
    record FtraceChanged(FtraceState state) implements Detail {
        @Override
        public String type() {
            return "ftrace_state";
        }
    }

    /**
     * Kernel text was not what the pokes made it.
     *
     * @param others on the first of many harmless ones of one cause, how many more follow as supporting events
     */
    record Mismatch(TextMismatch mismatch, int others) implements Detail {
        @Override
        public String type() {
            return "text_mismatch";
        }
    }

    /** The recording may have missed changes. One that lasts is told twice, open and then closed. */
    record Missing(DatedGap gap) implements Detail {
        @Override
        public String type() {
            return "gap";
        }
    }

    /** One poke; only in a raw timeline. */
    record RawPoke(HookObserver.Poke poke) implements Detail {
        @Override
        public String type() {
            return "text_poke";
        }
    }
}
