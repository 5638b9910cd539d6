package dev.ktrail.probe;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.EventDefinition.Argument;
import dev.ktrail.linux.DynamicEvents;
import dev.ktrail.linux.Errno;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.probe.files.CodeOrigin;
import dev.ktrail.probe.site.ProbeAttr;
import dev.ktrail.probe.site.ResolvedSite;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.value.FetchPlan;
import dev.ktrail.probe.value.SyscallFilter;
import dev.ktrail.symbols.TracepointFormat;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that is needed to attach at one place. Immutable. A glob, or a USDT probe with several sites, gives several. */
public final class ProbePlan {
    /** How many calls a defined kretprobe follows at once. The PMU's is fixed at about twice the CPUs. */
    private static final int MAX_ACTIVE_CALLS = 1024;

    private final ProbeRequest request;
    private final ProbeSpec spec;
    private final ResolvedSite site;
    private final FetchPlan fetching;

    /** @param obstacle why no definition can be made in tracefs, if none can */
    ProbePlan(ProbeRequest request, ProbeSpec spec, ResolvedSite site, Supplier<Optional<String>> obstacle) {
        this.fetching = FetchPlan.of(site.values(), spec.kind().isReturn(), request.filter(), obstacle);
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

    /** Whether it reads memory or filters on arguments, which the probe PMUs cannot. */
    public boolean needsDefinition() {
        return !fetching.fetches().isEmpty();
    }

    /** What starts its definition in tracefs. */
    public String definitionType() {
        return kind() == ProbeKind.KRETPROBE ? "r" + MAX_ACTIVE_CALLS : kind().isReturn() ? "r" : "p";
    }

    /** What follows the name in its definition. {@code config1} must be free of spaces, as a descriptor's path is. */
    public String definitionBody(@Nullable String config1) {
        return site.attr().place(kind(), config1) + " " + fetching.fetches();
    }

    /** The id in its definition's format file, once the fields are seen to lie where samples will be read. */
    public int idIn(String format) {
        TracepointFormat layout = TracepointFormat.parse(format);
        Map<String, Integer> offsets = new HashMap<>();
        layout.fields().forEach(field -> offsets.put(field.name(), field.offset()));
        if (!offsets.entrySet().containsAll(fetching.offsets().entrySet())) {
            throw new KtrailException(
                    "this kernel lays out fetched arguments in a way that ktrail does not know; list only registers");
        }
        return layout.id();
    }

    /** Whether samples need PERF_SAMPLE_RAW. An entry probe's payload would only repeat its address. */
    public boolean needsRaw() {
        return kind().isReturn() || site.format() != null || needsDefinition();
    }

    /** What to give PERF_EVENT_IOC_SET_FILTER. */
    public @Nullable String filter() {
        String filter = fetching.filter();
        String format = site.format();
        if (kind() == ProbeKind.FTRACE) {
            return "ip == " + spec.name();
        }
        return filter == null || format == null
                ? filter
                : SyscallFilter.translate(filter, TracepointFormat.parse(format));
    }

    /** Whether it is one match of a glob, so that the others are worth having if the kernel refuses it. */
    public boolean optional() {
        return isMatch() && kind() != ProbeKind.FTRACE;
    }

    public List<String> warnings() {
        boolean expected = hasArgumentList() || kind() == ProbeKind.USDT;
        return Stream.concat(site.warnings().stream(), expected ? fetching.unknown().stream() : Stream.empty())
                .map(warning -> probe() + ": " + warning)
                .toList();
    }

    /** The binary of a user probe. The offset suits this file alone, so hold it open for as long as the plan is used. */
    public @Nullable Path file() {
        String path = site.attr().config1();
        return kind().isUser() && path != null ? Path.of(path) : null;
    }

    /** Cause and remedy for an error in defining, opening or filtering it. */
    public String explain(ErrnoException error) {
        if (DynamicEvents.refused(error)) {
            return Explanations.ofDefinition(kind(), error.errno());
        }
        return error.call().endsWith("SET_FILTER")
                ? explainFilter(error.number())
                : Explanations.ofOpen(kind(), error.errno());
    }

    /** Cause and remedy for an error in setting {@link #filter}. */
    public String explainFilter(int errno) {
        String format = site.format();
        Stream<String> names = format == null
                ? fetching.arguments().stream().map(Argument::name)
                : TracepointFormat.parse(format).fields().stream().map(TracepointFormat.Field::name);
        return Explanations.ofFilter(kind(), Errno.of(errno), names.toList());
    }

    /** The fact that explains its samples; {@link EventDefinition#opened} adds the attr and ids. */
    public EventDefinition definition() {
        boolean pairs = kind() != ProbeKind.USDT && site.format() == null && site.offset() == 0;
        Argument result = kind().isReturn() && !fetching.arguments().isEmpty()
                ? fetching.arguments().getFirst()
                : null;
        return new EventDefinition(
                identity(),
                probe(),
                kind().stored(),
                site.function(),
                site.offset(),
                site.object(),
                kind().isReturn() ? List.of() : fetching.arguments(),
                result == null ? null : result.type(),
                pairs ? site.key() : null,
                site.format(),
                "",
                List.of(),
                result,
                site.demangled());
    }

    @Nullable
    CodeOrigin origin() {
        return site.origin();
    }

    long offset() {
        return site.offset();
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
