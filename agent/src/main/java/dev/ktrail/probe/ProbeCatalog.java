package dev.ktrail.probe;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.UsageException;
import dev.ktrail.probe.files.BinaryLocator;
import dev.ktrail.probe.files.KernelFiles;
import dev.ktrail.probe.kernel.KernelFunctions;
import dev.ktrail.probe.kernel.KernelSignatures;
import dev.ktrail.probe.kernel.TracefsEvents;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.probe.spec.ProbeNotation;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.symbols.Glob;
import dev.ktrail.symbols.Kallsyms.Entry;
import dev.ktrail.symbols.btf.Signature;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What can be probed. */
public final class ProbeCatalog {
    /**
     * One thing to probe.
     *
     * @param probe as it would be typed after {@code -e}, with the raw name
     * @param shown the same with the demangled name, which several functions may share
     * @param object its module or file
     * @param members its arguments or fields; null if they are unknown or were not asked for
     */
    public record Listing(
            ProbeKind kind,
            String probe,
            String shown,
            String name,
            @Nullable String demangled,
            @Nullable String object,
            @Nullable List<Member> members,
            @Nullable String result) {

        Listing(
                ProbeKind kind,
                String probe,
                String name,
                @Nullable String object,
                @Nullable List<Member> members,
                @Nullable String result) {
            this(kind, probe, probe, name, null, object, members, result);
        }
    }

    /** An argument or a tracepoint's field. */
    public record Member(String name, String type) {}

    private final KernelFiles kernel;
    private final ResolveOptions options;
    private final boolean details;

    /** With {@code details}, listings have their members, which takes reading BTF and every format file. */
    public ProbeCatalog(ResolveOptions options, boolean details) {
        this(KernelFiles.running(), options, details);
    }

    public ProbeCatalog(KernelFiles kernel, ResolveOptions options, boolean details) {
        this.kernel = kernel;
        this.options = options;
        this.details = details;
    }

    /**
     * Lists the matches of a probe with globs, in which parts left off at the end match anything. A pattern that starts
     * with no kind is tried on tracepoints and kernel functions, then as a file; {@code notes} hears of what cannot be listed.
     */
    public List<Listing> list(String pattern, Consumer<String> notes) {
        String[] parts = pattern.split(":", 2);
        if (ProbeKind.of(parts[0])
                .filter(kind -> parts.length > 1 || kind.word().equals(pattern))
                .isPresent()) {
            ProbeSpec spec = ProbeSpec.parse(completed(pattern));
            try {
                return list(spec, notes);
            } catch (KtrailException e) {
                throw new KtrailException("cannot list " + pattern + ": " + e.getMessage(), e);
            }
        }
        if (pattern.contains("/") || pattern.startsWith("\"")) {
            return inFile(pattern, notes);
        }
        List<String> problems = new ArrayList<>();
        List<Listing> found = new ArrayList<>();
        String tracepoints = "tracepoint:" + (parts.length > 1 ? "" : "*:") + pattern;
        found.addAll(orNote(() -> list(ProbeSpec.parse(tracepoints), notes), "tracepoints", problems::add));
        found.addAll(
                orNote(() -> list(ProbeSpec.parse("kprobe:" + pattern), notes), "kernel functions", problems::add));
        if (found.isEmpty() && !ProbeSpec.isGlob(parts[0])) {
            List<Listing> inFile = orNote(() -> inFile(pattern, notes), pattern, _ -> {});
            if (!inFile.isEmpty()) {
                return inFile;
            }
        }
        // A pattern that fits no kind of probe is the user's mistake.
        ProbeSpec.parse(tracepoints);
        ProbeSpec.parse("kprobe:" + pattern);
        problems.forEach(notes);
        return found;
    }

    private List<Listing> inFile(String pattern, Consumer<String> notes) {
        // No USDT probe has a name that only C++, Rust or Go would give.
        boolean function = pattern.contains("::") || pattern.contains(":\"");
        return (function ? Stream.of("uprobe:") : Stream.of("usdt:", "uprobe:"))
                .flatMap(kind -> list(kind + pattern, notes).stream())
                .toList();
    }

    private static List<Listing> orNote(Supplier<List<Listing>> source, String what, Consumer<String> notes) {
        try {
            return source.get();
        } catch (KtrailException e) {
            notes.accept("cannot list " + what + ": " + e.getMessage());
            return List.of();
        }
    }

    private String completed(String pattern) {
        String text = pattern.endsWith(":") ? pattern + "*" : pattern.contains(":") ? pattern : pattern + ":*";
        ProbeKind kind = ProbeKind.of(text.substring(0, text.indexOf(':'))).orElseThrow();
        String rest = text.substring(text.indexOf(':') + 1);
        if (kind.isUser() && rest.equals("*") && options.pid() == 0) {
            throw new UsageException("cannot list " + pattern + ": name a program or library, as in " + kind.word()
                    + ":libc, or add --pid for all the files of a process");
        }
        if (kind.isUser() && rest.contains(":") && new BinaryLocator(options).isFile(rest)) {
            return ProbeNotation.spell(kind, rest, "*");
        }
        boolean onePart = !rest.contains(":") || rest.matches("\"[^\"]*\"");
        return onePart && (kind.isUser() || kind == ProbeKind.TRACEPOINT) ? text + ":*" : text;
    }

    private List<Listing> list(ProbeSpec spec, Consumer<String> notes) {
        List<Listing> found = switch (spec.kind()) {
            case KPROBE, KRETPROBE -> kernelFunctions(spec);
            case TRACEPOINT -> tracepoints(spec);
            case FTRACE -> traceable(spec);
            case UPROBE, URETPROBE, USDT -> new UserCatalog(spec, details, notes).list(new BinaryLocator(options));
        };
        return found.stream()
                .distinct()
                .sorted(Comparator.comparing(Listing::shown).thenComparing(Listing::probe))
                .toList();
    }

    private List<Listing> kernelFunctions(ProbeSpec spec) {
        kernel.pmuType("kprobe");
        KernelFunctions functions = new KernelFunctions(kernel);
        List<Entry> matches = functions.probeable(spec.object(), spec.name());
        Map<Entry, Signature> signatures = details ? new KernelSignatures(kernel).of(matches) : Map.of();
        List<Listing> found = new ArrayList<>();
        for (Entry function : matches) {
            Signature signature = functions.isSoleInObject(function) ? signatures.get(function) : null;
            found.add(new Listing(
                    spec.kind(),
                    spec.kind().word() + ":" + (function.module() == null ? "" : function.module() + ":")
                            + function.name(),
                    function.name(),
                    function.module(),
                    signature == null
                            ? null
                            : signature.parameters().stream()
                                    .map(value -> new Member(value.name(), value.type()))
                                    .toList(),
                    signature == null ? null : signature.result().type()));
        }
        return found;
    }

    private List<Listing> tracepoints(ProbeSpec spec) {
        TracefsEvents events = new TracefsEvents(kernel);
        List<Listing> found = new ArrayList<>();
        List<String> names = events.matching(spec.object(), spec.name());
        // A lone part, as in tracepoint:sched_*, that matches no system was meant as a name.
        for (String name : names.isEmpty() && spec.name().equals("*") ? events.matching("*", spec.object()) : names) {
            List<Member> fields = details
                    ? events.format(name).layout().fields().stream()
                            .map(field -> new Member(field.name(), field.type()))
                            .toList()
                    : null;
            found.add(new Listing(spec.kind(), "tracepoint:" + name, name, null, fields, null));
        }
        return found;
    }

    private List<Listing> traceable(ProbeSpec spec) {
        Set<String> names = kernel.traceableFunctions()
                .orElseThrow(() -> new KtrailException(kernel.tracefs()
                        + " lists no traceable function; the kernel lacks or denies function tracing"));
        return names.stream()
                .filter(Glob.of(spec.name())::matches)
                .map(name -> new Listing(spec.kind(), "ftrace:" + name, name, null, null, null))
                .toList();
    }
}
