package dev.ktrail.probe.kernel;

import dev.ktrail.format.KtrailException;
import dev.ktrail.linux.Proc;
import dev.ktrail.probe.files.KernelFiles;
import dev.ktrail.probe.site.Matches;
import dev.ktrail.probe.site.ProbeAttr;
import dev.ktrail.probe.site.ResolvedSite;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.value.RecordedValues;
import dev.ktrail.symbols.Glob;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.NearestNames;
import dev.ktrail.symbols.TracepointFormat;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** Resolves the events of tracefs: tracepoints and the function tracer. */
public final class TracefsEvents {
    /** The tracer's own record types, which never reach perf as tracepoints. */
    private static final String INTERNAL_SYSTEM = "ftrace";

    private static final int MAX_FTRACE_PATTERN_CHARS = 255;

    /** A format file, parsed and as text. */
    public record Format(TracepointFormat layout, String text) {}

    private final KernelFiles kernel;

    public TracefsEvents(KernelFiles kernel) {
        this.kernel = kernel;
    }

    public List<ResolvedSite> tracepoints(ProbeSpec spec) {
        if (spec.object().equals(INTERNAL_SYSTEM)) {
            throw new KtrailException(
                    "the ftrace system holds no tracepoints; to trace functions, use kprobe: or ftrace:");
        }
        List<String> matches = matching(spec.object(), spec.name());
        if (matches.isEmpty()) {
            throw new KtrailException(
                    "this kernel has no such tracepoint (ENOENT); its module may not be loaded. See `ktrail list 'tracepoint:*'`."
                            + suggestion(spec));
        }
        Matches.requireFew(matches.size());
        boolean privileged = kernel.mayTraceKernel();
        List<ResolvedSite> sites = new ArrayList<>();
        for (String match : matches) {
            Format format = format(match);
            // Syscall tracepoints fire with the user's registers, so they still arrive when the kernel is excluded.
            ProbeAttr attr = ProbeAttr.tracepoint(format.layout().id(), !privileged && match.startsWith("syscalls:"));
            sites.add(
                    new ResolvedSite(match, match, 0, null, attr, RecordedValues.NONE, format.text(), null, List.of()));
        }
        return sites;
    }

    private String suggestion(ProbeSpec spec) {
        List<String> all = matching("*", "*");
        NearestNames nearest = NearestNames.among(spec.object() + ":" + spec.name(), all);
        return (nearest.names().isEmpty() ? NearestNames.among(spec.name(), all) : nearest).question();
    }

    /** The matches, as {@code system:name}. */
    public List<String> matching(String systemGlob, String nameGlob) {
        Path events = kernel.tracefs().resolve("events");
        List<String> found = new ArrayList<>();
        for (String system : entries(events, systemGlob)) {
            for (String name :
                    system.equals(INTERNAL_SYSTEM) ? List.<String>of() : entries(events.resolve(system), nameGlob)) {
                if (Files.isDirectory(events.resolve(system).resolve(name))) {
                    found.add(system + ":" + name);
                }
            }
        }
        return found;
    }

    private static List<String> entries(Path directory, String pattern) {
        if (!ProbeSpec.isGlob(pattern)) {
            return pattern.matches("[\\w-]+") ? List.of(pattern) : List.of();
        }
        Glob glob = Glob.of(pattern);
        return Proc.names(directory).stream().filter(glob::matches).toList();
    }

    public Format format(String tracepoint) {
        Path file = kernel.tracefs()
                .resolve("events")
                .resolve(tracepoint.replace(':', '/'))
                .resolve("format");
        try (InputStream in = Files.newInputStream(file)) {
            String text = new String(in.readNBytes(TracepointFormat.MAX_TEXT_CHARS + 1), StandardCharsets.ISO_8859_1);
            return new Format(TracepointFormat.parse(text), text);
        } catch (AccessDeniedException e) {
            throw new KtrailException(
                    file + " is not readable (EACCES); run as root, or mount tracefs with a gid= of yours", e);
        } catch (IOException e) {
            throw new KtrailException(file + " cannot be read; this kernel may have been built without that event", e);
        } catch (MalformedException e) {
            throw new KtrailException(file + " " + e.getMessage(), e);
        }
    }

    public String stormRefusal(ProbeSpec spec) {
        String functions = kernel.ftraceSiteCount()
                .map(count -> String.format(Locale.ROOT, "%,d here", count))
                .orElse("some 40,000");
        return "each descriptor, one a CPU, patches every traceable kernel function (" + functions + ") twice, whatever"
                + " the pattern, which slows the whole machine for seconds and records some 4 MB of pokes. Use kprobe:"
                + spec.name() + ", which patches only what matches, or pass --allow-patch-storm, best with --cpu or"
                + " --tid for a single descriptor";
    }

    /** Checks the pattern first: the kernel would only refuse it after the storm. */
    public ResolvedSite functionTracer(ProbeSpec spec) {
        if (spec.name().length() > MAX_FTRACE_PATTERN_CHARS || !spec.name().matches("[\\w.*?,]+")) {
            throw new KtrailException("the pattern must be function names or globs joined by commas, in at most "
                    + MAX_FTRACE_PATTERN_CHARS + " characters");
        }
        Optional<Set<String>> traceable = kernel.traceableFunctions();
        for (String pattern : spec.name().split(",", -1)) {
            if (traceable.isPresent() && traceable.get().stream().noneMatch(Glob.of(pattern)::matches)) {
                throw new KtrailException(
                        "no traceable function matches '" + pattern + "'; see `ktrail list 'ftrace:*'`."
                                + NearestNames.among(pattern, traceable.get()).question());
            }
        }
        Format format = format(INTERNAL_SYSTEM + ":function");
        ProbeAttr attr = ProbeAttr.functionTracer(format.layout().id());
        return new ResolvedSite(spec.name(), null, 0, null, attr, RecordedValues.NONE, format.text(), null, List.of());
    }
}
