package dev.ktrail.probe;

import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.linux.Errno;
import dev.ktrail.probe.files.CodeOrigin;
import dev.ktrail.probe.site.ProbeAttr;
import dev.ktrail.probe.site.ResolvedSite;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.probe.spec.ProbeSpec;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All that is needed to attach at one place. Immutable. A glob, or a USDT probe with several sites, gives several. */
public final class ProbePlan {
    private final ProbeRequest request;
    private final ProbeSpec spec;
    private final ResolvedSite site;

    ProbePlan(ProbeRequest request, ProbeSpec spec, ResolvedSite site) {
        this.request = request;
        this.spec = spec;
        this.site = site;
    }

    /** Equal for plans that would fire together, however they were spelt. It may hold a kernel address. */
    public String identity() {
        return kind().word() + ":" + site.key() + (request.filter() == null ? "" : " if " + request.filter());
    }

    public ProbeRequest request() {
        return request;
    }

    public ProbeKind kind() {
        return spec.kind();
    }

    /** As typed, less the argument list. */
    public String probe() {
        return spec.probe();
    }

    /** As {@link #probe}, but never with a kernel address: fit for a metric. */
    public String label() {
        if (kind().isUser() || spec.place() == ProbeSpec.Place.NAME) {
            return probe();
        }
        String function = site.function() == null ? "unknown" : site.function();
        return kind().word() + ":" + function + (site.offset() == 0 ? "" : "+" + site.offset());
    }

    /** As {@link #probe}, with the match of a glob beside it: fit for a message. */
    public String subject() {
        return isMatch() ? probe() + " (" + definition().name() + ")" : probe();
    }

    public ProbeAttr attr() {
        return site.attr();
    }

    /** Whether samples need PERF_SAMPLE_RAW. An entry probe's payload would only repeat its address. */
    public boolean needsRaw() {
        return kind().isReturn() || site.format() != null;
    }

    /** What to give PERF_EVENT_IOC_SET_FILTER. */
    public @Nullable String filter() {
        return kind() == ProbeKind.FTRACE ? "ip == " + spec.name() : request.filter();
    }

    /** Whether it is one match of a glob, so that the others are worth having if the kernel refuses it. */
    public boolean optional() {
        return isMatch() && kind() != ProbeKind.FTRACE;
    }

    public List<String> warnings() {
        return site.warnings().stream().map(warning -> probe() + ": " + warning).toList();
    }

    /** The binary of a user probe. The offset suits this file alone, so hold it open for as long as the plan is used. */
    public @Nullable Path file() {
        String path = site.attr().config1();
        return kind().isUser() && path != null ? Path.of(path) : null;
    }

    /** Cause and remedy for an error of {@code perf_event_open}. */
    public String explain(int errno) {
        return Explanations.ofOpen(kind(), Errno.of(errno));
    }

    /** Cause and remedy for an error in setting {@link #filter}. */
    public String explainFilter(int errno) {
        return Explanations.ofFilter(kind(), Errno.of(errno), site.format());
    }

    /** The fact that explains its samples; {@link EventDefinition#opened} adds the attr and ids. */
    public EventDefinition definition() {
        boolean pairs = kind() != ProbeKind.USDT && site.format() == null && site.offset() == 0;
        return new EventDefinition(
                identity(),
                probe(),
                kind().stored(),
                site.function(),
                site.offset(),
                site.object(),
                site.values().arguments(),
                site.values().result(),
                pairs ? site.key() : null,
                site.format(),
                "",
                List.of(),
                null,
                site.demangled());
    }

    @Nullable
    CodeOrigin origin() {
        return site.origin();
    }

    boolean hasArgumentList() {
        return spec.parameters() != null;
    }

    private boolean isMatch() {
        boolean glob =
                ProbeSpec.isGlob(spec.name()) || (kind() == ProbeKind.TRACEPOINT && ProbeSpec.isGlob(spec.object()));
        return glob && site.function() != null && !spec.name().equals(site.function());
    }

    @Override
    public String toString() {
        return subject();
    }
}
