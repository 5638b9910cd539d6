package dev.ktrail.model.hooks.state;

import dev.ktrail.format.fact.HostRules;
import java.util.Objects;

/** One rule of {@code expected_hooks}. One that names a part never matches where that part is unknown. */
final class HookRule {
    private final HostRules.Rule written;
    private final Patterns function;
    private final Patterns mechanism;
    private final Patterns owner;
    private final Patterns program;
    private final Patterns event;
    private final Patterns exe;
    private final Patterns cgroup;
    private final Patterns unit;
    private final Patterns uid;

    HookRule(HostRules.Rule written) {
        this.written = written;
        function = new Patterns(written.globs("function"));
        mechanism = new Patterns(written.globs("mechanism"));
        owner = new Patterns(written.globs("owner"));
        program = new Patterns(written.globs("program"));
        event = new Patterns(written.globs("event"));
        exe = new Patterns(written.globs("exe"));
        cgroup = new Patterns(written.globs("cgroup"));
        unit = new Patterns(written.globs("unit"));
        uid = new Patterns(written.globs("uid"));
    }

    HostRules.Rule written() {
        return written;
    }

    boolean allows(Mechanism kind) {
        return mechanism.match(kind.label());
    }

    boolean covers(Site site, Attachment attachment) {
        return isOfKind(site, attachment)
                && fitsOwner(attachment)
                && fitsProgram(attachment)
                && fitsProcess(attachment)
                && event.match(attachment.event());
    }

    /** Whether it would, if what the kernel's text lists leave unknown were as the rule says. */
    boolean mayCover(Site site, Attachment attachment) {
        return isOfKind(site, attachment)
                && (attachment.owner() == null || fitsOwner(attachment))
                && (attachment.program() == null || fitsProgram(attachment))
                && (attachment.actors().findAny().isEmpty() || fitsProcess(attachment));
    }

    private boolean isOfKind(Site site, Attachment attachment) {
        return allows(attachment.mechanism()) && function.match(site.function());
    }

    /** The first release gave {@code kernel} as the owner of every kprobe and fprobe, and rules say so. */
    private boolean fitsOwner(Attachment attachment) {
        Callback callback = attachment.what().callback();
        boolean probe = attachment.mechanism() == Mechanism.KPROBE
                || (callback.name() != null && callback.dispatcher() != null);
        return owner.match(attachment.owner())
                || owner.match(attachment.patch())
                || (probe && owner.match(Callback.KERNEL));
    }

    private boolean fitsProgram(Attachment attachment) {
        return program.match(attachment.program());
    }

    /** One and the same process must meet all of these terms. */
    private boolean fitsProcess(Attachment attachment) {
        return (exe.takesAnything() && cgroup.takesAnything() && unit.takesAnything() && uid.takesAnything())
                || attachment
                        .actors()
                        .anyMatch(actor -> (exe.match(actor.exe()) || exe.match(actor.exePath()))
                                && cgroup.match(actor.cgroup())
                                && unit.match(actor.unit())
                                && uid.match(Objects.toString(actor.uid(), null)));
    }
}
