package dev.ktrail.model.diff;

import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.diff.Difference.What;
import dev.ktrail.model.diff.Omission.Reason;
import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.ModuleState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** How kernel B differs from kernel A, and what could not be compared. */
public final class KernelDiff {
    private record Namesakes<T>(
            String name, @Nullable T a, @Nullable T b) {}

    private final KernelView a;
    private final KernelView b;
    private final List<Difference> differences = new ArrayList<>();
    private final Omissions omissions = new Omissions();

    public KernelDiff(KernelView a, KernelView b) {
        this.a = a;
        this.b = b;
        compareKernels();
        if (bothSee(What.MODULE, view -> view.answer().modules() != null, Reason.NO_MODULE_LIST)) {
            compareModules();
        }
        if (bothSee(What.LIVEPATCH, view -> view.read(Feature.LIVEPATCH_LIST), Reason.NO_LIVEPATCH_LIST)) {
            compareLivepatches();
        }
        if (bothSee(What.HOOK, _ -> true, Reason.NO_FUNCTION_LIST)) {
            compareFtrace();
            differences.addAll(new HookDiff(a, b, omissions).differences());
        }
    }

    public List<KernelView> sides() {
        return List.of(a, b);
    }

    public List<Difference> differences() {
        return List.copyOf(differences);
    }

    public List<Omission> omissions() {
        return omissions.all();
    }

    /** False if a side saw so little that finding no difference means nothing. */
    public boolean comparedHooks() {
        return a.seesHooks() && b.seesHooks();
    }

    private boolean bothSee(What what, Predicate<KernelView> lists, Reason unlisted) {
        boolean both = true;
        for (KernelView view : sides()) {
            Reason reason = view.staleness() != null || lists.test(view) ? view.staleness() : unlisted;
            if (reason != null) {
                omissions.add(what, view, reason);
                both = false;
            }
        }
        return both;
    }

    private void compareKernels() {
        RunStarted first = withRelease(a);
        RunStarted second = withRelease(b);
        if (first != null
                && second != null
                && !(Objects.equals(first.kernelRelease(), second.kernelRelease())
                        && HookUser.agree(first.kernelBuildId(), second.kernelBuildId()))) {
            differences.add(new Difference.OfKernel(first, second));
        }
    }

    private @Nullable RunStarted withRelease(KernelView view) {
        RunStarted run = view.run();
        if (run != null && run.kernelRelease() != null) {
            return run;
        }
        omissions.add(
                What.KERNEL, view, run == null && view.staleness() == Reason.GAP ? Reason.GAP : Reason.NO_RELEASE);
        return null;
    }

    private void compareFtrace() {
        FtraceState first = a.state().ftrace();
        FtraceState second = b.state().ftrace();
        if (first != null && second != null && first != second) {
            differences.add(new Difference.OfFtrace(first, second));
        }
    }

    private void compareModules() {
        for (Namesakes<ModuleState> pair :
                byName(view -> Objects.requireNonNull(view.state().modules()), ModuleState::name)) {
            ModuleState first = pair.a();
            ModuleState second = pair.b();
            if (first == null || second == null || differ(first, second)) {
                differences.add(new Difference.OfModule(pair.name(), first, second));
            } else {
                omitUnknownBuild(a, first);
                omitUnknownBuild(b, second);
            }
        }
    }

    private static boolean differ(ModuleState first, ModuleState second) {
        return first.hidden() != second.hidden()
                || !HookUser.agree(first.buildId(), second.buildId())
                || !HookUser.agree(first.taint(), second.taint())
                || !HookUser.agree(first.signer(), second.signer());
    }

    private void omitUnknownBuild(KernelView view, ModuleState module) {
        if (module.buildId() == null) {
            omissions.add(What.MODULE, view, Reason.NO_BUILD_ID, module.name());
        }
    }

    private void compareLivepatches() {
        for (Namesakes<Livepatch> pair : byName(view -> view.state().presentLivepatches(), Livepatch::name)) {
            Livepatch first = pair.a();
            Livepatch second = pair.b();
            if (first == null
                    || second == null
                    || first.state() != second.state()
                    || !Set.copyOf(first.functions()).equals(Set.copyOf(second.functions()))) {
                differences.add(new Difference.OfLivepatch(pair.name(), first, second));
            }
        }
    }

    private <T> List<Namesakes<T>> byName(Function<KernelView, List<T>> listed, Function<T, String> name) {
        Map<String, T> inA = new HashMap<>();
        Map<String, T> inB = new HashMap<>();
        listed.apply(a).forEach(one -> inA.put(name.apply(one), one));
        listed.apply(b).forEach(one -> inB.put(name.apply(one), one));
        Set<String> names = new TreeSet<>(inA.keySet());
        names.addAll(inB.keySet());
        return names.stream()
                .map(key -> new Namesakes<T>(key, inA.get(key), inB.get(key)))
                .toList();
    }
}
