package dev.ktrail.model.hooks;

import dev.ktrail.format.fact.HostRules;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.hooks.state.Program;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.hooks.state.Sources;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rules that cover what is in a kernel, one for each agent. They name only what is also known after a reboot, when the
 * recorder may start last and so sees no maker: a holder, a module, a program, or an event of tracefs.
 */
public final class RuleDraft {
    /** Services that run whatever their users ask for, and those whose names are made up at each start. */
    private static final Pattern NO_AGENT = Pattern.compile(
            "(sshd?|dropbear|tailscaled|teleport|(serial-|console-)?getty|user|crond?|cronie|anacron|atd|rc-local"
                    + "|cloud-final|salt-minion|puppet|amazon-ssm-agent|supervisord?|containerd|docker|crio|k3s(-agent)?)"
                    + "(@.*)?\\.service|run-.*|.*\\.scope");

    /** Agents try the kernel's features as they start, with brief hooks of any kind. */
    private static final List<String> ALL_BUT_LIVEPATCH = Stream.of(Mechanism.values())
            .filter(mechanism -> mechanism != Mechanism.LIVEPATCH)
            .map(Mechanism::label)
            .toList();

    /** @param caveat whom else it lets pass, if that is worth knowing */
    public record Proposal(HostRules.Rule rule, @Nullable String caveat) {}

    /** The terms of one rule, which grow with each attachment. */
    private static final class Terms {
        final Map<String, Set<String>> globs = new LinkedHashMap<>();
        final @Nullable String caveat;

        Terms(@Nullable String caveat) {
            this.caveat = caveat;
        }

        Terms with(String key, @Nullable String name) {
            globs.computeIfAbsent(key, _ -> new TreeSet<>()).add(name == null ? "*" : literal(name));
            return this;
        }

        Proposal proposal() {
            List<HostRules.Term> terms = globs.entrySet().stream()
                    .filter(term -> !term.getValue().contains("*"))
                    .map(term -> new HostRules.Term(term.getKey(), List.copyOf(term.getValue())))
                    .toList();
            return new Proposal(new HostRules.Rule(terms, false), caveat);
        }
    }

    private final Map<String, Terms> agents = new TreeMap<>();
    private final Sources sources;

    private RuleDraft(Sources sources) {
        this.sources = sources;
    }

    public static List<Proposal> ofHooks(List<Hook> hooks, Predicate<Attachment> wanted, Sources sources) {
        RuleDraft draft = new RuleDraft(sources);
        for (Hook hook : hooks) {
            hook.attachments().stream()
                    .filter(wanted)
                    .filter(one -> !one.isOwn())
                    .forEach(one -> draft.add(hook, one));
        }
        return draft.agents.values().stream().map(Terms::proposal).toList();
    }

    /** Adds a rule that has tracepoints and uprobes judged, if they can be seen and no other rule does that. */
    public static List<Proposal> judgingAll(List<Proposal> rules, Sources sources) {
        List<String> optional = List.of(Mechanism.TRACEPOINT.label(), Mechanism.UPROBE.label());
        List<String> named = rules.stream()
                .flatMap(proposal -> proposal.rule().globs("mechanism").stream())
                .toList();
        if (named.containsAll(optional) || !sources.covers(Site.Kind.TRACEPOINT, Mechanism.TRACEPOINT)) {
            return rules;
        }
        Terms nobody = new Terms("nothing more, but these mechanisms are judged only once a rule names them")
                .with("unit", "ktrail.service");
        optional.forEach(mechanism -> nobody.with("mechanism", mechanism));
        return Stream.concat(rules.stream(), Stream.of(nobody.proposal())).toList();
    }

    public static List<Proposal> ofModules(List<ModuleState> modules) {
        return Stream.concat(
                        Stream.of(new Terms(null).with("in_tree", "true")),
                        modules.stream()
                                .filter(module -> !module.hidden() && !Boolean.TRUE.equals(module.inTree()))
                                .map(module -> new Terms(null)
                                        .with("name", module.name())
                                        .with("signer", module.signer())))
                .map(Terms::proposal)
                .toList();
    }

    private void add(Hook hook, Attachment attachment) {
        Actor holder = attachment.what().stamp() == 0 ? attachment.holder() : null;
        List<String> pins =
                Objects.requireNonNullElse(attachment.what().custody().pins(), List.of());
        Program program = attachment.what().program();
        String mechanism = hook.mechanism().label();
        if (attachment.patch() != null) {
            agent("livepatch " + attachment.patch(), "this patch alone; make its name a glob, so that the next passes")
                    .with("mechanism", mechanism)
                    .with("owner", attachment.patch());
        } else if (attachment.what().callback().inModule()) {
            anyHookOf("owner", attachment.owner(), null);
        } else if (holder != null && pins.isEmpty() && hasOwnService(holder)) {
            anyHookOf("unit", holder.unit(), null);
        } else if (holder != null && pins.isEmpty() && holder.exe() != null) {
            anyHookOf("exe", holder.exePath(), "any process of this executable; run it as a service to name its unit");
        } else if (program != null && !program.inferred() && program.name() != null) {
            agent(
                            "program " + (pins.isEmpty() ? "" : topOf(pins.getFirst())),
                            "any program of such a name, as no process need hold it")
                    .with("program", program.name())
                    .with("mechanism", mechanism)
                    .with("function", hook.function());
        } else {
            String event = attachment.event();
            agent(
                            "site " + mechanism + attachment.owner() + (event == null),
                            event != null ? null : "anyone's, as it is not known whose these are")
                    .with("event", event)
                    .with("mechanism", mechanism)
                    .with("function", hook.function())
                    .with("owner", attachment.owner());
        }
    }

    /** A container's cgroup may lie within the service of its runtime, with those of all the others. */
    private static boolean hasOwnService(Actor holder) {
        String unit = holder.unit();
        String container = holder.container();
        return unit != null && !NO_AGENT.matcher(unit).matches() && (container == null || unit.contains(container));
    }

    /** Naming tracepoints and uprobes has them judged, which is right only if they could be seen. */
    private void anyHookOf(String key, @Nullable String name, @Nullable String caveat) {
        Terms terms = agent(key + " " + name, caveat).with(key, name);
        if (sources.covers(Site.Kind.TRACEPOINT, Mechanism.TRACEPOINT)) {
            ALL_BUT_LIVEPATCH.forEach(mechanism -> terms.with("mechanism", mechanism));
        }
    }

    private Terms agent(String identity, @Nullable String caveat) {
        return agents.computeIfAbsent(identity, _ -> new Terms(caveat));
    }

    /** An agent keeps its pins in a folder of its own. */
    private static String topOf(String pin) {
        return pin.replaceFirst("^(/sys/fs/bpf/[^/]+/)?.*", "$1");
    }

    /** A glob for exactly this name. */
    private static String literal(String name) {
        return name.replaceAll("[*?\\[]", "[$0]");
    }
}
