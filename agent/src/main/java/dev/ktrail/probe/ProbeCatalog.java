package dev.ktrail.probe;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.UsageException;
import dev.ktrail.probe.files.BinaryLocator;
import dev.ktrail.probe.files.KernelFiles;
import dev.ktrail.probe.kernel.KernelFunctions;
import dev.ktrail.probe.kernel.KernelSignatures;
import dev.ktrail.probe.kernel.TracefsEvents;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.probe.user.UsdtProbes;
import dev.ktrail.probe.user.UserBinary;
import dev.ktrail.probe.user.UserFunctions;
import dev.ktrail.symbols.Glob;
import dev.ktrail.symbols.Kallsyms.Entry;
import dev.ktrail.symbols.btf.Signature;
import dev.ktrail.symbols.elf.ElfSymbol;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What can be probed. */
public final class ProbeCatalog {
    private static final int MAX_USER_FUNCTIONS = 1 << 20;

    /**
     * One thing to probe.
     *
     * @param probe as it would be typed after {@code -e}
     * @param object its module or file
     * @param members its arguments or fields; null if they are unknown or were not asked for
     */
    public record Listing(
            ProbeKind kind,
            String probe,
            String name,
            @Nullable String object,
            @Nullable List<Member> members,
            @Nullable String result) {}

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
     * with no kind is tried on tracepoints and kernel functions; {@code notes} hears of any that cannot be listed.
     */
    public List<Listing> list(String pattern, Consumer<String> notes) {
        String[] parts = pattern.split(":", 2);
        if (ProbeKind.of(parts[0])
                .filter(kind -> parts.length > 1 || kind.word().equals(pattern))
                .isPresent()) {
            ProbeSpec spec = ProbeSpec.parse(completed(pattern));
            try {
                return list(spec);
            } catch (KtrailException e) {
                throw new KtrailException("cannot list " + pattern + ": " + e.getMessage(), e);
            }
        }
        if (pattern.contains("/")) {
            return Stream.of("usdt:", "uprobe:")
                    .flatMap(kind -> list(kind + pattern, notes).stream())
                    .toList();
        }
        List<Listing> found = new ArrayList<>();
        ProbeSpec tracepoints = ProbeSpec.parse("tracepoint:" + (parts.length > 1 ? "" : "*:") + pattern);
        ProbeSpec functions = ProbeSpec.parse("kprobe:" + pattern);
        found.addAll(orNote(() -> list(tracepoints), "tracepoints", notes));
        found.addAll(orNote(() -> list(functions), "kernel functions", notes));
        return found;
    }

    private static List<Listing> orNote(Supplier<List<Listing>> source, String what, Consumer<String> notes) {
        try {
            return source.get();
        } catch (KtrailException e) {
            notes.accept("cannot list " + what + ": " + e.getMessage());
            return List.of();
        }
    }

    private static String completed(String pattern) {
        String text = pattern.endsWith(":") ? pattern + "*" : pattern.contains(":") ? pattern : pattern + ":*";
        ProbeKind kind = ProbeKind.of(text.substring(0, text.indexOf(':'))).orElseThrow();
        if (kind.isUser() && text.substring(text.indexOf(':')).equals(":*")) {
            throw new UsageException(
                    "cannot list " + pattern + ": name a program or library, as in " + kind.word() + ":libc");
        }
        boolean needsTwo = kind.isUser() || kind == ProbeKind.TRACEPOINT;
        return needsTwo && text.indexOf(':') == text.lastIndexOf(':') ? text + ":*" : text;
    }

    private List<Listing> list(ProbeSpec spec) {
        List<Listing> found = switch (spec.kind()) {
            case KPROBE, KRETPROBE -> kernelFunctions(spec);
            case TRACEPOINT -> tracepoints(spec);
            case FTRACE -> traceable(spec);
            case UPROBE, URETPROBE, USDT ->
                new BinaryLocator(options)
                        .locate(spec.object()).stream()
                                .flatMap(located -> UserBinary.with(located, binary -> inBinary(spec, binary)).stream())
                                .toList();
        };
        return found.stream()
                .distinct()
                .sorted(Comparator.comparing(Listing::probe))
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

    private List<Listing> inBinary(ProbeSpec spec, UserBinary binary) throws IOException {
        String prefix = spec.kind().word() + ":" + spec.object() + ":";
        if (spec.kind() != ProbeKind.USDT) {
            return new UserFunctions(binary)
                    .matching(spec.name(), MAX_USER_FUNCTIONS).stream()
                            .map(ElfSymbol::name)
                            .map(name -> new Listing(spec.kind(), prefix + name, name, binary.name(), null, null))
                            .toList();
        }
        return UsdtProbes.matching(binary.elf().usdtNotes(), spec).stream()
                .map(note -> new Listing(
                        spec.kind(),
                        prefix + UsdtProbes.fullName(note),
                        UsdtProbes.fullName(note),
                        binary.name(),
                        details
                                ? UsdtProbes.declared(note).stream()
                                        .map(argument -> new Member(
                                                argument.name(),
                                                argument.type().name().toLowerCase(Locale.ROOT)))
                                        .toList()
                                : null,
                        null))
                .toList();
    }
}
