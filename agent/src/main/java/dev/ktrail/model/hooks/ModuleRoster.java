package dev.ktrail.model.hooks;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.KernelSymbols;
import dev.ktrail.decode.LoadedModule;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.format.fact.ModuleFiles;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.model.hooks.state.ModuleRules;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.UnmetRule;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The modules of one run, with their files and what the rules say of them. A saved state leaves them out, since every
 * checkpoint repeats the latest listing, the files, and the loadings since.
 */
final class ModuleRoster {
    private record Loading(@Nullable String taint, long monoNs) {}

    private final Context context;
    private final Agenda agenda;

    // These three are at the decoder's time.
    /** What tracepoints told of, from before any listing has it. */
    private final Map<String, Loading> announced = new HashMap<>();

    private @Nullable ModuleFiles files;
    /** When the latest listing was read. The first is dated back to the start of the run. */
    private long listedNs = Long.MIN_VALUE;

    // These are at the model's.
    private @Nullable List<ModuleState> present;
    private @Nullable ModuleRules rules;

    ModuleRoster(Context context, Agenda agenda) {
        this.context = context;
        this.agenda = agenda;
    }

    void expect(@Nullable List<HostRules.Rule> written) {
        rules = written == null ? null : new ModuleRules(written);
    }

    /** Null until they have been listed. */
    @Nullable
    List<ModuleState> modules() {
        return present == null ? null : present.stream().map(this::judge).toList();
    }

    List<UnmetRule> unmetRules() {
        return rules == null || present == null ? List.of() : rules.idle(present);
    }

    /** Null without rules, and if none is known to be unexpected while some cannot be judged. */
    @Nullable
    Integer unexpected() {
        List<ModuleState> modules = rules == null ? null : modules();
        if (modules == null) {
            return null;
        }
        int count = (int) modules.stream().filter(ModuleState::isUnexpected).count();
        return count == 0 && modules.stream().anyMatch(module -> module.unexpected() == null) ? null : count;
    }

    /** Returns how to tell of it, once the model's time has come. */
    BiConsumer<HookObserver, Origin> changed(KernelSymbols.ModuleChange change, long monoNs) {
        String name = change.name();
        if (!change.loaded()) {
            announced.remove(name);
            publish(monoNs);
            return (observer, origin) -> observer.moduleUnloaded(name, origin);
        }
        if (change.observed()) {
            announced.put(name, new Loading(change.taints(), monoNs));
        }
        ModuleState module = publish(monoNs).getOrDefault(name, ModuleState.of(name, null, null));
        boolean fileToCome = files != null && !module.sought();
        return (observer, origin) -> observer.moduleLoaded(judge(module), fileToCome, origin);
    }

    void listed(ModuleTable table) {
        listedNs = table.read().toNs();
        announced.values().removeIf(loading -> loading.monoNs < table.read().fromNs());
        publish(context.nowNs());
    }

    void filed(ModuleFiles found) {
        files = found;
        List<ModuleState> sought = publish(context.nowNs()).values().stream()
                .filter(ModuleState::sought)
                .toList();
        agenda.at(
                context.nowNs(),
                () -> sought.stream()
                        .map(this::judge)
                        .forEach(module -> agenda.tell(observer -> observer.moduleFile(module))));
    }

    private Map<String, ModuleState> publish(long monoNs) {
        Map<Integer, ModuleFiles.Entry> byLoading = new HashMap<>();
        Stream.ofNullable(files)
                .flatMap(all -> all.modules().stream())
                .forEach(entry -> byLoading.put(entry.loading(), entry));
        Map<String, ModuleState> modules = new TreeMap<>();
        announced.forEach((name, loading) -> modules.put(name, ModuleState.of(name, loading.taint, null)));
        for (LoadedModule module : context.kernelSymbols().modules()) {
            // Any other is dated back, and not yet loaded.
            if (module.foundNs() <= Math.max(context.nowNs(), listedNs)) {
                modules.put(
                        module.name(),
                        ModuleState.of(module.name(), module.taints(), byLoading.get(module.loading()))
                                .hiddenIf(module.hidden()));
            }
        }
        List<ModuleState> now = listedNs == Long.MIN_VALUE ? null : List.copyOf(modules.values());
        agenda.at(monoNs, () -> present = now);
        return modules;
    }

    private ModuleState judge(ModuleState module) {
        return rules == null ? module : rules.judge(module);
    }
}
