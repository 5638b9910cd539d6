package dev.ktrail.probe.kernel;

import dev.ktrail.format.KtrailException;
import dev.ktrail.linux.Proc;
import dev.ktrail.probe.files.KernelFiles;
import dev.ktrail.probe.site.CompilerSuffix;
import dev.ktrail.probe.site.FunctionChoice;
import dev.ktrail.symbols.Glob;
import dev.ktrail.symbols.Kallsyms;
import dev.ktrail.symbols.Kallsyms.Entry;
import dev.ktrail.symbols.NearestNames;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The running kernel's functions as of one moment, and which of them can take a kprobe. For one thread. */
public final class KernelFunctions {
    static final String CORE = "vmlinux";

    private final KernelFiles kernel;
    private final Kallsyms symbols;
    private final TreeMap<Long, Long> forbiddenRanges = new TreeMap<>();
    private final Set<String> forbiddenNames = new HashSet<>();
    private final long initStart;
    private final long initEnd;
    private @Nullable Set<String> traceable;

    public KernelFunctions(KernelFiles kernel) {
        this.kernel = kernel;
        Path file = kernel.path("proc/kallsyms");
        try (InputStream in = Files.newInputStream(file)) {
            symbols = Kallsyms.parse(in);
        } catch (IOException e) {
            throw new KtrailException(
                    file + " cannot be read; kernel probes need a mounted /proc and CONFIG_KALLSYMS", e);
        }
        initStart = addressOf("_sinittext");
        initEnd = addressOf("_einittext");
        // 0xSTART-0xEND<TAB>name, with zeros where addresses are hidden
        for (String line : Proc.lines(kernel.path("sys/kernel/debug/kprobes/blacklist"))) {
            String[] parts = line.replace('\t', '-').split("-", 3);
            if (parts.length == 3 && parts[0].startsWith("0xf") && parts[1].startsWith("0xf")) {
                forbiddenRanges.merge(
                        Long.parseUnsignedLong(parts[0].substring(2), 16),
                        Long.parseUnsignedLong(parts[1].substring(2), 16),
                        Math::max);
            } else if (parts.length == 3) {
                forbiddenNames.add(parts[2].split(" ", 2)[0]);
            }
        }
    }

    private long addressOf(String name) {
        return named(name).stream().mapToLong(Entry::address).findFirst().orElse(0);
    }

    static String objectOf(Entry symbol) {
        return symbol.module() == null ? CORE : symbol.module();
    }

    boolean addressesHidden() {
        return symbols.addressesHidden();
    }

    /** Every symbol of that name, data included. */
    List<Entry> named(String name) {
        return symbols.named(name);
    }

    /** BTF keeps one of several static functions of a name, and does not say which. */
    public boolean isSoleInObject(Entry function) {
        return inModule(objectOf(function), named(function.name())).stream()
                        .filter(Entry::isText)
                        .count()
                == 1;
    }

    /** The symbols that stem from a source name, in the modules that {@code module} matches. */
    List<Entry> related(String module, String name) {
        return inModule(module, symbols.matching(Glob.of(name + "*"))).stream()
                .filter(symbol -> FunctionChoice.related(symbol.name(), name))
                .toList();
    }

    /** The matches that the kernel will accept, as far as that can be told beforehand. */
    public List<Entry> probeable(String module, String pattern) {
        return inModule(module, symbols.matching(Glob.of(pattern))).stream()
                .filter(symbol ->
                        isFunction(symbol) && CompilerSuffix.of(symbol.name()).isWholeFunction())
                .filter(symbol -> obstacle(symbol).isEmpty() && isTraceable(symbol))
                .toList();
    }

    /** Generated code, of BPF or a trampoline, is listed as text too. */
    static boolean isFunction(Entry symbol) {
        String object = objectOf(symbol);
        return symbol.isText() && !object.equals("bpf") && !object.startsWith("__builtin__");
    }

    private static List<Entry> inModule(String module, List<Entry> entries) {
        Glob glob = moduleGlob(module);
        return entries.stream().filter(symbol -> glob.matches(objectOf(symbol))).toList();
    }

    /** The kernel turns the dashes of a module's file name into underscores. */
    private static Glob moduleGlob(String module) {
        return Glob.of(module.isEmpty() ? "*" : module.contains("[") ? module : module.replace('-', '_'));
    }

    boolean hasModule(String module) {
        Glob glob = moduleGlob(module);
        return glob.matches(CORE)
                || Proc.names(kernel.path("sys/module")).stream()
                        .anyMatch(name -> glob.matches(name) && Files.exists(initState(name)));
    }

    Path initState(String module) {
        return kernel.path("sys/module/" + module + "/initstate");
    }

    private boolean isTraceable(Entry symbol) {
        if (traceable == null) {
            traceable = kernel.traceableFunctions().orElse(Set.of());
        }
        return traceable.isEmpty() || traceable.contains(symbol.name());
    }

    /** Why the kernel is sure to refuse a probe on it. */
    Optional<String> obstacle(Entry symbol) {
        var range = forbiddenRanges.floorEntry(symbol.address());
        if (forbiddenNames.contains(symbol.name())
                || (symbol.address() != 0 && range != null && symbol.address() < range.getValue())) {
            return Optional.of(
                    "is blacklisted (EINVAL): kprobes, or the entry code that they rely on, use it. Probe a caller or a callee");
        }
        if (symbol.address() >= initStart && symbol.address() < initEnd) {
            return Optional.of("is __init code, which ran at boot and has been freed");
        }
        return Optional.empty();
    }

    Optional<Entry> containing(long address) {
        int index = symbols.floor(address);
        if (index < 0 || symbols.above(address) == symbols.size()) {
            return Optional.empty();
        }
        return Optional.of(symbols.entry(index)).filter(KernelFunctions::isFunction);
    }

    /** The distance to the next symbol, which bounds the function's length. */
    long maxLength(Entry symbol) {
        int next = symbols.above(symbol.address());
        return addressesHidden() || next == symbols.size()
                ? Integer.MAX_VALUE
                : symbols.address(next) - symbol.address();
    }

    NearestNames nearest(String name) {
        NearestNames nearest = new NearestNames(name);
        for (int index = 0; index < symbols.size(); index++) {
            if (Kallsyms.isText(symbols.type(index))) {
                String candidate = symbols.name(index);
                if (CompilerSuffix.of(candidate).isWholeFunction()) {
                    nearest.offer(CompilerSuffix.sourceName(candidate));
                }
            }
        }
        return nearest;
    }
}
