package dev.ktrail.model.timeline;

import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Location;
import dev.ktrail.model.hooks.evidence.BpfProgram;
import dev.ktrail.model.hooks.evidence.Poke;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Change;
import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookChange;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.hooks.state.Trampoline;
import dev.ktrail.model.hooks.state.UnmetRule;
import dev.ktrail.model.text.TextMismatch;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a {@link TimelineEvent} is about. */
public sealed interface Detail {

    /** The {@code type} in JSON. */
    String type();

    /** The functions and tracepoints that it is about. */
    default List<String> names() {
        return switch (this) {
            case HookChanged changed ->
                Stream.ofNullable(changed.change().hook().function()).toList();
            case Storm storm -> storm.functions();
            case Switch flip ->
                Stream.concat(flip.functions().stream(), flip.tracepoints().stream())
                        .toList();
            case LivepatchChanged state -> state.patch().functionNames();
            default -> List.of();
        };
    }

    /**
     * A hook came, went, or gained, lost or redirected an attachment.
     *
     * @param action the changes that text tells in one line, this one among them
     * @param shown which of those the reader has asked for
     */
    record HookChanged(HookChange change, List<HookChange> action, Predicate<HookChange> shown) implements Detail {
        @Override
        public String type() {
            return "hook_" + change.change().label();
        }

        public List<HookChange> line() {
            return action.stream().filter(shown).toList();
        }

        @SuppressWarnings("ReferenceEquality") // Two changes of one action can be equal.
        boolean leadsLine() {
            return action.stream().filter(shown).findFirst().orElse(null) == change;
        }
    }

    /**
     * One action changed more hooks than anyone would read.
     *
     * @param direction what happened to the attachments
     * @param first the first hook, with one attachment that has what all of them have in common
     * @param kinds an attachment of each program and owner
     * @param functions every function concerned that has a name, in the order of patching
     * @param unexpected how many of the attachments no rule covers; null unless there are rules
     */
    record Storm(
            Hook first,
            Change direction,
            int count,
            long durationNs,
            List<Attachment> kinds,
            List<String> functions,
            @Nullable Integer unexpected)
            implements Detail {
        @Override
        public String type() {
            return "storm";
        }

        public Mechanism mechanism() {
            return first.mechanism();
        }

        public Attachment attachment() {
            return first.attachments().getFirst();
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

    /** A module came. */
    record ModuleLoaded(ModuleState module) implements Detail {
        @Override
        public String type() {
            return "module_loaded";
        }
    }

    /** A module went. */
    record ModuleUnloaded(String name) implements Detail {
        @Override
        public String type() {
            return "module_unloaded";
        }
    }

    /**
     * A required rule is no longer met, or is met again.
     *
     * @param cause null if no single change is
     */
    record Required(UnmetRule rule, boolean met, @Nullable HookChange cause) implements Detail {
        @Override
        public String type() {
            return "required_hook";
        }
    }

    /** A module was found in the kernel, but not on its list. */
    record ModuleHidden(String name) implements Detail {
        @Override
        public String type() {
            return "module_hidden";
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
    record RawPoke(Poke poke) implements Detail {
        @Override
        public String type() {
            return "text_poke";
        }
    }
}
